import { isAbsolute, resolve, sep } from 'node:path'
import { type CommandArgument, forEachChild, parse, type Redirect, type SyntaxNode } from 'unbash'
import { literalWord } from '../config/shell-words.js'
import { type Act, UNKNOWN_WORD, type Word } from './context.js'
import type { Places } from './places.js'
import { isBroken, isPlain, mayRepeat } from './syntax.js'
import { isOption, programOf, wrappedBy } from './wrappers.js'

const MAX_COMMANDS = 500
const MAX_PATHS = 2000
const MAX_FOLDERS = 16
const MAX_DEPTH = 100

const NOT_FILES = new Set(['/dev/null', '/dev/stdout', '/dev/stderr', '/dev/stdin'])
const WRITERS = new Set(['tee', 'touch', 'rm', 'mv', 'truncate', 'unlink'])

/** `guessed`: an argument, which may or may not be a file. */
type FileUse = { on: 'read' | 'edit'; word: Word; implied: boolean; guessed?: boolean }

/** Every command that a shell line runs, and every file that it names. */
export function shellActs(line: string, places: Places, home: string): Act[] {
  const acts: Act[] = []
  const files: FileUse[] = []
  /** Every folder that the shell may be in at some point; undefined stands for any. */
  const folders = new Set<string | undefined>([places.cwd])
  let commands = 0
  let repeats = false
  let depth = 0
  let tooLarge = false

  const descend = (step: () => void): void => {
    tooLarge ||= depth > MAX_DEPTH || commands > MAX_COMMANDS || files.length > MAX_PATHS
    depth++
    if (!tooLarge) step()
    depth--
  }

  const unreadable = (implied: boolean): void => {
    acts.push({ on: 'execute', label: line, words: [UNKNOWN_WORD], implied: true })
    if (!implied) acts.push({ on: 'unreadable', label: line })
  }

  const pathOf = ({ text, value }: Word): string | undefined => {
    if (!text.startsWith('~')) return value
    return value !== undefined && /^~(\/|$)/.test(text) ? home + value.slice(1) : undefined
  }

  const changeFolder = (args: Word[]): void => {
    const target = args.length === 1 && args[0] && !args[0].value?.startsWith('-') ? pathOf(args[0]) : undefined
    if (target === undefined || repeats || folders.size > MAX_FOLDERS) folders.add(undefined)
    if (target === undefined || folders.size > MAX_FOLDERS) return
    for (const folder of [...folders]) folders.add(folder && resolve(folder, target))
  }

  const run = (words: Word[], implied: boolean): void => {
    commands++
    const [program = '', args] = [programOf(words), words.slice(1)]
    const label = words.map(({ text }) => text).join(' ')
    acts.push({ on: 'execute', label, words, implied })
    if (['cd', 'pushd', 'popd'].includes(program)) changeFolder(args)
    // With -v these builtins take a variable's name, and evaluate any subscript in it.
    const risky = program === 'printf' ? args.slice(0, 1) : program === 'test' || program === '[' ? args : []
    if (!implied && risky.some(({ value }) => value?.startsWith('-v') ?? true)) acts.push({ on: 'syntax', label })

    for (const arg of program === 'echo' || program === 'printf' ? [] : args) {
      const value = arg.value?.replace(/^(--?[\w-]+|if)=/, '').replace(/^@/, '')
      if (!value || value.includes('\n')) continue
      const use = { word: { text: arg.text, value }, implied: true, guessed: true }
      files.push({ on: 'read', ...use })
      const written = WRITERS.has(program) || (program === 'cp' && arg === args.at(-1))
      if (written && !isOption(arg)) files.push({ on: 'edit', ...use })
    }
    for (const inner of wrappedBy(words)) {
      if (tooLarge) return
      if (inner === undefined) unreadable(true)
      else descend(() => (typeof inner === 'string' ? visit(parse(inner), true) : run(inner, true)))
    }
  }

  const redirect = ({ operator, target }: Redirect, implied: boolean): void => {
    const word = target ? wordOf(target) : UNKNOWN_WORD
    const duplicates = operator.endsWith('&') && /^(\d+-?|-)$/.test(word.value ?? '')
    const pipes = target?.parts?.length === 1 && target.parts[0]?.type === 'ProcessSubstitution'
    if (duplicates || pipes || NOT_FILES.has(word.value ?? '')) return
    if (operator.includes('<')) files.push({ on: 'read', word, implied })
    if (operator.includes('>')) files.push({ on: 'edit', word, implied })
  }

  const visit = (node: SyntaxNode, implied: boolean): void => {
    if (isBroken(node)) unreadable(implied)
    if (!implied && !isPlain(node)) acts.push({ on: 'syntax', label: line })
    repeats ||= mayRepeat(node)
    if (node.type === 'Command' && node.name) run([node.name, ...node.args].map(wordOf), implied)
    if (node.type === 'Redirect') redirect(node, implied)
    forEachChild(node, (child) => descend(() => visit(child, implied)))
  }

  visit(parse(line), false)
  // Cline runs PowerShell on Windows, and parsers disagree about control characters.
  const foreign = process.platform === 'win32' || /[^\P{Cc}\n\t]/u.test(line)
  if (foreign || tooLarge) unreadable(false)
  if (commands === 0) acts.push({ on: 'syntax', label: line })

  for (const { on, word, implied, guessed } of files.slice(0, MAX_PATHS)) {
    const path = pathOf(word)
    const starts = path === undefined ? [undefined] : isAbsolute(path) ? [''] : [...folders]
    for (const start of starts) {
      const place = start === undefined ? undefined : places.at(start + sep + path)
      if (place || !guessed) acts.push({ on, label: word.value ?? word.text, place, implied })
    }
  }
  if (tooLarge) acts.push({ on: 'read', label: line, place: undefined }, { on: 'edit', label: line, place: undefined })
  return acts
}

function wordOf(word: CommandArgument): Word {
  return { text: word.text, value: literalWord(word) }
}
