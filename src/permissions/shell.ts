import { isAbsolute, relative, resolve, sep } from 'node:path'
import { type AndOr, type CommandArgument, forEachChild, parse, type Redirect, type SyntaxNode } from 'unbash'
import { literalWord, shellLine } from '../config/shell-words.js'
import type { Places } from './places.js'
import { filesNamedBy } from './programs.js'
import { isBroken, isPlain, mayRepeat, quotedDocument } from './syntax.js'
import { type Act, type Command, type FileUse, UNKNOWN_WORD, type Word } from './vocabulary.js'
import { programOf, wrappedBy } from './wrappers.js'

const MAX_COMMANDS = 500
const MAX_PATHS = 2000
const MAX_FOLDERS = 16
const MAX_DEPTH = 100

const NOT_FILES = new Set(['/dev/null', '/dev/stdout', '/dev/stderr', '/dev/stdin'])
const IN_TMPDIR = /^"?\$(TMPDIR|\{TMPDIR(:-\/tmp)?\})"?\/(?!.*\.\.)[\w./"-]*$/

type Folders = Command['folders']
type Named = Omit<FileUse, 'place'> & { word: Word; implied: boolean; folders: Folders }
/** How a command is reached: through a wrapper, and with input from the line. */
type Via = { implied: boolean; fed: boolean }

/** Every command that a shell line runs, and every file that it names. */
export function shellActs(text: string, places: Places): Act[] {
  const acts: Act[] = []
  const files: Named[] = []
  /** Every folder that the shell may be in by now. */
  let folders: Folders = [places.cwd]
  let commands = 0
  let repeats = false
  /** A `cd` in or after a loop or a function also moves the commands that were written before it. */
  let wanders = false
  let depth = 0
  let tooLarge = false

  const descend = (step: () => void): void => {
    tooLarge ||= depth > MAX_DEPTH || commands > MAX_COMMANDS || files.length > MAX_PATHS
    depth++
    if (!tooLarge) step()
    depth--
  }

  const unreadable = (implied: boolean): void => {
    acts.push({ on: 'execute', label: text, words: [UNKNOWN_WORD], folders, fed: false, implied: true })
    if (!implied) acts.push({ on: 'unreadable', label: text })
  }

  const wordOf = (word: CommandArgument): Word => {
    const value = literalWord(word) ?? quotedDocument(word, text)
    return { text: word.text, value, ...(value === undefined && { glob: globIn(word) }) }
  }

  const destinations = (args: Word[]): Folders => {
    const target = args.length === 1 && args[0] && !args[0].value?.startsWith('-') ? pathOf(args[0], places) : undefined
    if (target === undefined || folders.length > MAX_FOLDERS) return [undefined]
    return folders.map((folder) => (isAbsolute(target) ? resolve(target) : folder && resolve(folder, target)))
  }

  const run = (words: Word[], { implied, fed }: Via): void => {
    commands++
    const [program = '', args] = [programOf(words), words.slice(1)]
    const label = words.map((word) => word.text).join(' ')
    acts.push({ on: 'execute', label, words, folders, fed, implied })
    for (const use of filesNamedBy(words)) files.push({ ...use, implied: true, folders })
    if (['cd', 'pushd', 'popd'].includes(program)) {
      wanders ||= repeats
      folders = union(folders, destinations(args))
    }
    repeats ||= program === 'trap'
    // With -v these builtins take a variable's name, and evaluate any subscript in it.
    const risky = program === 'printf' ? args.slice(0, 1) : program === 'test' || program === '[' ? args : []
    if (!implied && risky.some(({ value }) => value?.startsWith('-v') ?? true)) acts.push({ on: 'syntax', label })

    const via = { implied: true, fed }
    for (const inner of wrappedBy(words)) {
      if (tooLarge) return
      if (inner === undefined) unreadable(true)
      else descend(() => (typeof inner === 'string' ? visit(parse(inner), via) : run(inner, via)))
    }
  }

  const redirect = ({ operator, target }: Redirect, implied: boolean, from: Folders): void => {
    const word = target ? wordOf(target) : UNKNOWN_WORD
    const duplicates = operator.endsWith('&') && /^(\d+-?|-)$/.test(word.value ?? '')
    const pipes = target?.parts?.length === 1 && target.parts[0]?.type === 'ProcessSubstitution'
    if (duplicates || pipes || NOT_FILES.has(word.value ?? '')) return
    if (operator.includes('<')) files.push({ on: 'read', word, implied, folders: from })
    if (operator.includes('>'))
      files.push({ on: 'edit', word, implied, folders: from, truncates: !/>>|</.test(operator) })
  }

  /** After `cd x &&`, the shell is in `x` and nowhere else, until the chain ends. */
  const chain = ({ commands: links, operators }: AndOr, via: Via): void => {
    let all = folders
    for (const [index, link] of links.entries()) {
      const sure = link.type === 'Command' && link.name?.text === 'cd' && !link.prefix.length && !repeats
      const moved = sure && !operators.slice(0, index + 1).includes('||') && destinations(link.args.map(wordOf))
      descend(() => visit(link, via))
      all = union(all, folders)
      folders = operators[index] === '&&' ? moved || folders : all
    }
  }

  const visit = (node: SyntaxNode, via: Via): void => {
    if (isBroken(node)) unreadable(via.implied)
    if (!via.implied && !isPlain(node)) acts.push({ on: 'syntax', label: text })
    repeats ||= mayRepeat(node)
    if (node.type === 'Word' && quotedDocument(node, text) !== undefined) return
    if (node.type === 'AndOr') {
      chain(node, via)
      return
    }
    const fed = via.fed || takesInput(node)
    if (node.type === 'Command' && node.name) run([node.name, ...node.args].map(wordOf), { ...via, fed })
    if (node.type === 'Redirect') redirect(node, via.implied, folders)
    forEachChild(node, (child) => {
      const piped = node.type === 'Pipeline' && child !== node.commands[0]
      descend(() => visit(child, { ...via, fed: fed || piped }))
    })
  }

  visit(parse(text), { implied: false, fed: false })
  // Parsers disagree about control characters.
  if (tooLarge || /[^\P{Cc}\n\t]/u.test(text)) unreadable(false)
  if (commands === 0) acts.push({ on: 'syntax', label: text })

  const anywhere = union(folders, [undefined])
  for (const { word, folders: from, ...use } of files.slice(0, MAX_PATHS)) {
    const path = pathOf(word, places)
    const starts = path === undefined ? [undefined] : isAbsolute(path) ? [''] : wanders ? anywhere : from
    for (const start of starts) {
      const place = start === undefined ? undefined : places.at(start + sep + path)
      const temporary = IN_TMPDIR.test(word.text)
      if (place || !use.guessed) acts.push({ ...use, label: word.value ?? word.text, place, temporary })
    }
  }
  if (tooLarge) acts.push({ on: 'read', label: text, place: undefined }, { on: 'edit', label: text, place: undefined })

  const away = relative(places.project, places.cwd)
  const line = { text: text.trim(), fromRoot: `${away && `${shellLine(['cd', away])} && `}${text.trim()}` }
  return acts.map((act) => ({ ...act, line, ...(wanders && act.on === 'execute' && { folders: anywhere }) }))
}

/** The path that a word, or with `spelling` its pattern, stands for. */
export function pathOf({ text, value }: Word, places: Places, spelling = value): string | undefined {
  if (!text.startsWith('~')) return spelling
  return spelling !== undefined && /^~(\/|$)/.test(text) ? places.home + spelling.slice(1) : undefined
}

function union(first: Folders, second: Folders): Folders {
  return [...new Set([...first, ...second])]
}

function takesInput(node: SyntaxNode): boolean {
  if (node.type === 'ProcessSubstitution') return node.operator === '>'
  if (node.type !== 'Command' && node.type !== 'Redirected') return false
  return node.redirects.some(
    (redirect) =>
      redirect.operator.startsWith('<') && !(redirect.type === 'Redirect' && redirect.target?.text === '/dev/null'),
  )
}

/** The pattern of a word that only wildcards and braces keep from being known. */
function globIn(word: CommandArgument): string | undefined {
  if (word.type === 'Assignment') return undefined
  let glob = ''
  for (const part of word.parts ?? []) {
    const literal = literalWord({ ...word, value: '', parts: [part] }) !== undefined
    if (part.type === 'Literal' || part.type === 'SingleQuoted') glob += part.value
    else if (part.type === 'DoubleQuoted' && literal) glob += part.text.slice(1, -1)
    else if ((part.type === 'Glob' || part.type === 'BraceExpansion') && !/[$`/]/.test(part.text)) glob += part.text
    else return undefined
  }
  return glob
}
