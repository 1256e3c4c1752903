import { basename } from 'node:path'
import type { CommandRule, OneCommand, Pieces } from '../config/command-rules.js'
import type { Command, Line, Word } from './vocabulary.js'
import { isOption, programOf } from './wrappers.js'

/** `maybe`: it depends on something that is only known once the call runs. */
export type Fit = boolean | 'maybe'
type LineRule = Extract<CommandRule, { on: 'line' }>

/** No word of a readable line holds these, so they can stand for the gap between words and for an unknown word. */
const [GAP, UNKNOWN] = ['\x01', '\x02']
const PLAIN_TEXT = /^[\w@%+:,./= -]*$/

/** Whether the text is these pieces, with something that `fills` accepts between them. It never backtracks. */
export function fitsPieces(pieces: Pieces, text: string, fills: (gap: string) => boolean = () => true): boolean {
  const [first = '', ...rest] = pieces
  if (rest.length === 0 || !text.startsWith(first)) return text === first && rest.length === 0
  let position = first.length
  return rest.every((piece, index) => {
    const found = index === rest.length - 1 ? text.length - piece.length : text.indexOf(piece, position)
    if (found < position || !text.startsWith(piece, found) || !fills(text.slice(position, found))) return false
    position = found + piece.length
    return true
  })
}

/** The narrow reading, for a rule that allows. */
export function spells(rule: OneCommand, words: Word[]): boolean {
  if (words[0]?.value === undefined) return false
  return fitsWords(patternsOf(rule), rule.prefix, words)
}

/** The wide reading: the program may be in any folder, its options anywhere and in any order, with others between. */
export function resembles(rule: OneCommand, words: Word[]): Fit {
  const [name = [], ...wanted] = patternsOf(rule)
  const program = programOf(words)
  if (program === undefined) return 'maybe'
  const called = name.map((piece, index) => (index === 0 ? basename(piece) : piece).toLowerCase())
  const args = words.slice(1).map((word) => settled(word, wanted))
  if (fitsWords([called, ...wanted], rule.prefix, [{ text: program, value: program }, ...args])) return true
  if (!fitsPieces(called, program) && !fitsPieces(name, words[0]?.value ?? '')) return false
  const unknown = args.findIndex(({ value }) => value === undefined)
  if (rule.on === 'execute' && !rule.prefix) {
    if (unknown < 0) return fitsWords(wanted, false, args)
    return args.slice(0, unknown).every(({ value }, index) => value === wanted[index]?.[0]) && 'maybe'
  }

  const [options = [], operands = []] = [true, false].map((option) =>
    wanted.filter((word) => /^-./.test(word.join('*')) === option),
  )
  const found = (guess: boolean): boolean =>
    leadsWith(operands, args, guess) && ((guess && unknown >= 0) || options.every((option) => hasOption(args, option)))
  return found(false) || (found(true) && 'maybe')
}

/** In a rule that allows a line, a wildcard stands for plain words only, never for more of the shell's syntax. */
export function spellsLine(rule: LineRule, line: Line): boolean {
  // Such a rule names its folder from the project's root.
  const text = rule.text[0]?.startsWith('cd ') ? line.fromRoot : line.text
  return withAndWithoutMore(rule.text, rule.prefix, ' ').some((pieces) =>
    fitsPieces(pieces, text, (gap) => PLAIN_TEXT.test(gap)),
  )
}

/** The rule's text anywhere in the line, however it is spaced; or each of its commands somewhere in the call. */
export function resemblesLine(rule: LineRule, line: Line, commands: Command[]): boolean {
  const spaced = (text: string): string => text.replace(/[|&;<>(){}'"`]/g, ' $& ').replace(/\s+/g, ' ')
  const pieces = ` ${spaced(rule.text.join('*')).trim()} `.split('*')
  if (fitsPieces(['', ...pieces, ''], ` ${spaced(line.fromRoot)} `)) return true
  const runs = (part: OneCommand): boolean => commands.some(({ words }) => resembles(part, words) === true)
  return rule.commands.length > 0 && rule.commands.every(runs)
}

function patternsOf(rule: OneCommand): Pieces[] {
  return rule.on === 'execute' ? rule.words.map((word) => [word]) : rule.words
}

function fitsWords(wanted: Pieces[], prefix: boolean, words: Word[]): boolean {
  const pieces = wanted.reduce<Pieces>(
    (all, [first, ...rest]) => [...all.slice(0, -1), `${all.at(-1)}${GAP}${first}`, ...rest],
    [''],
  )
  const text = words.map(({ value }) => GAP + (value ?? UNKNOWN)).join('')
  return withAndWithoutMore(pieces, prefix, GAP).some((form) => fitsPieces(form, text))
}

function withAndWithoutMore(pieces: Pieces, prefix: boolean, gap: string): Pieces[] {
  return prefix ? [pieces, [...pieces.slice(0, -1), pieces.at(-1) + gap, '']] : [pieces]
}

/** A pattern such as `dist/*` cannot turn into a word that starts otherwise, so it is as good as known. */
function settled(word: Word, wanted: Pieces[]): Word {
  const lead = word.glob?.split(/[*?[{]/)[0]
  if (!lead || lead.startsWith('-')) return word
  const clashes = wanted.some(
    ([start = '', ...rest]) => start.startsWith(lead) || (rest.length > 0 && lead.startsWith(start)),
  )
  return clashes ? word : { text: word.text, value: word.glob }
}

function leadsWith(operands: Pieces[], args: Word[], guess: boolean): boolean {
  let next = 0
  let skips = false
  for (const [index, word] of args.entries()) {
    for (; operands[next]?.join('*') === '*'; next++) skips = true
    const operand = operands[next]
    if (!operand || (guess && word.value === undefined)) return true
    // What only the shell knows may still be written as the rule writes it: `rm -rf /*`.
    const text = word.value ?? word.glob
    if (text !== undefined && fitsPieces(operand, text)) next++
    else if (!skips && !isOption(word) && !isOption(args[index - 1])) return false
  }
  return operands.slice(next).every((operand) => operand.join('*') === '*')
}

function hasOption(args: Word[], pieces: Pieces): boolean {
  const [option = ''] = pieces
  const values = args.map(({ value }) => value ?? '')
  if (values.some((value) => fitsPieces(pieces, value) || value.startsWith(`${option}=`))) return true
  const letters = values.filter((value) => /^-\w+$/.test(value)).join('')
  return /^-\w+$/.test(option) && [...option].every((letter) => letters.includes(letter))
}
