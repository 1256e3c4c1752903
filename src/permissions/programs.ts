import { basename } from 'node:path'
import { hostOf } from '../config/rules.js'
import { gitCommand, gitWrites, lossBy } from './git-commands.js'
import { type FileUse, UNKNOWN_WORD, type Word } from './vocabulary.js'
import { isOption, isWrapper, programOf } from './wrappers.js'

// What common programs do, as far as their words tell. The sandbox holds whether or not a program is known here.

const setOf = (names: string): Set<string> => new Set(names.split(/\s+/))
const DELETERS = setOf('rm rmdir unlink shred truncate')
const FILE_WRITERS = new Set([...DELETERS, ...setOf('tee touch mv mkdir')])
const WRITERS = new Set([...FILE_WRITERS, ...setOf('cp ln chmod chown chgrp install patch rsync')])
const GLANCERS = setOf('ls stat test [ find du realpath readlink basename dirname')
const EXCLUDES = /^--(exclude|ignore)(-dir)?=[^=]*$/
const TARGET_FOLDER = /^--target-directory=/
const REMOTE = setOf('ssh scp sftp gh')
const PACKAGE_MANAGERS = setOf('npm pnpm yarn bun pip pip3 uv poetry cargo go gem bundle composer brew apt apt-get')
const WITH_SUBCOMMANDS = new Set([
  ...PACKAGE_MANAGERS,
  ...setOf('git gh docker podman kubectl helm terraform aws gcloud az dotnet make just mvn gradle gradlew mix swift'),
])
const INTERPRETER =
  /^((python|pypy|ruby|perl|php|lua)[\d.]*|node(js)?|deno|bun|tsx|ts-node|[gmn]?awk|sed|fish|pwsh|osascript|rscript|java|source|\.|bunx|pnpx|uvx|pipx|ssh|sqlite3|psql|mysql)$/
/** Programs for which their input is only data. */
const FILTERS = setOf('cat head tail grep egrep rg wc sort uniq cut tr tee jq less column nl diff')

export type NamedFile = Omit<FileUse, 'place'> & { word: Word }

/** The arguments that may be files, and what the command would do to each. */
export function filesNamedBy(words: Word[]): NamedFile[] {
  const [program = '', args, git] = [programOf(words), words.slice(1), gitCommand(words)]
  if (program === 'echo' || program === 'printf') return []
  const glances = GLANCERS.has(program) || /^(check-ignore|ls-files|status)$/.test(git?.name ?? '')
  const searches = /^(e?grep|rg)$/.test(program) && !args.some(({ text }) => /^-(\w*[ef]|-regexp|-file)/.test(text))
  const pattern = searches ? args.find((arg) => !isOption(arg)) : undefined
  return args.flatMap((arg, index): NamedFile[] => {
    const value = arg.value?.replace(/^(--?[\w-]+|if|of)=/, '').replace(/^@/, '')
    if (!value || value.includes('\n')) return []
    const use = { word: { text: arg.text, value }, guessed: true }
    const glance = glances || arg === pattern || EXCLUDES.test(isOption(arg) ? arg.text : `${args[index - 1]?.text}=`)
    const operand = !isOption(arg) && (FILE_WRITERS.has(program) || (program === 'cp' && arg === args.at(-1)))
    const output = git ? arg.value?.startsWith('--output=') || args[index - 1]?.value === '--output' : false
    const written = (operand || output || (program === 'dd' && arg.value?.startsWith('of='))) && value !== '/dev/null'
    // `git show HEAD:.env` quotes a file that need not be on disk.
    const stored = /^(show|cat-file)$/.test(git?.name ?? '') && !isOption(arg) && /^[^:]*:(.+)/.exec(value)?.[1]
    return [
      stored ? { on: 'read', word: { text: stored, value: stored } } : { on: 'read', glance, ...use },
      ...(written ? [{ on: 'edit' as const, ...use }] : []),
    ]
  })
}

/** Whether a try without the right to write would be pointless, or could fail without a word. */
export function plainlyWrites(words: Word[]): boolean {
  const [program = '', git] = [programOf(words), gitCommand(words)]
  const args = words.slice(1).map(({ value }) => value ?? '')
  const has = (pattern: RegExp): boolean => args.some((arg) => pattern.test(arg))
  if (git) return gitWrites(git)
  if (has(/^--(help|version|dry-run)$/)) return false
  if (program === 'sed' || program === 'perl') return has(/^(-[nprEsuzl0]*i|--in-place)/)
  if (program === 'find') return has(/^-delete$/)
  if (PACKAGE_MANAGERS.has(program)) return /^(i|ci|install|add|remove|uninstall|update|upgrade)$/.test(args[0] ?? '')
  return WRITERS.has(program) && !(program === 'tee' && args.every((arg) => /^(-|\/dev\/)/.test(arg)))
}

export function plainlyConnects(words: Word[]): boolean {
  const program = programOf(words) ?? ''
  if (program !== 'curl' && program !== 'wget') return REMOTE.has(program) && !/^-/.test(words[1]?.value ?? '-')
  return words.some(({ value }) => {
    const host = /^https?:/.test(value ?? '') ? hostOf(value ?? '') : undefined
    return host !== undefined && !/^(localhost|127\.[\d.]+|\[::1\]|0\.0\.0\.0)$/.test(host)
  })
}

/** The arguments that it deletes, empties or moves away. */
export function removedBy(words: Word[]): Word[] {
  const program = programOf(words) ?? ''
  const operands = words.slice(1).filter((word) => !isOption(word))
  if (program !== 'mv') return DELETERS.has(program) ? operands : []
  const destination = destinationOf(words)
  return operands.filter((word) => word !== destination)
}

/** The arguments whose contents it replaces, if they are files. Some may be no paths at all. */
export function rewrittenBy(words: Word[]): Word[] {
  const [program, args] = [programOf(words), words.slice(1)]
  const operands = args.filter((word) => !isOption(word))
  if (program === 'sed' || program === 'perl') return plainlyWrites(words) ? operands : []
  if (program === 'tee') return args.some(({ text }) => /^(-[a-z]*a|--append)/.test(text)) ? [] : operands
  if (program === 'dd')
    return args.flatMap(({ text, value }) =>
      text.startsWith('of=') ? { text: text.slice(3), value: value?.slice(3) } : [],
    )
  if (!/^(cp|mv|install|ln)$/.test(program ?? '') || args.some(({ text }) => /^(-[a-z]*n|--no-clobber)/.test(text)))
    return []
  const destination = destinationOf(words)
  const within = ({ value }: Word): Word[] =>
    value && destination.value ? [{ text: destination.text, value: `${destination.value}/${basename(value)}` }] : []
  return [destination, ...operands.filter((word) => word !== destination).flatMap(within)]
}

/** Where `mv` or `cp` puts its files. */
export function destinationOf(words: Word[]): Word {
  const joined = words.find(({ text }) => TARGET_FOLDER.test(text))
  if (joined) return { text: joined.text.replace(TARGET_FOLDER, ''), value: joined.value?.replace(TARGET_FOLDER, '') }
  const named = words.find((_, index) => /^(-[a-z]*t|--target-directory)$/.test(words[index - 1]?.text ?? ''))
  return named ?? words.findLast((word) => !isOption(word)) ?? UNKNOWN_WORD
}

/** Whether it would take what it is fed for a program: `python3 -`, `bash`, `psql app`. */
export function runsItsInput(words: Word[]): boolean {
  const program = programOf(words) ?? ''
  const args = words.slice(1)
  if (/^(xargs|ssh|sqlite3|psql|mysql)$/.test(program)) return true
  if (!INTERPRETER.test(program) && !isWrapper(program)) return false
  return args.every(isOption) || args.some(({ value }) => value === '-' || value === '-s' || value === '/dev/stdin')
}

export function isFilter(words: Word[]): boolean {
  return FILTERS.has(programOf(words) ?? '')
}

/** The leading words that name what a command is for. None for one whose arguments are code, or that destroys. */
export function purposeOf(words: Word[]): string[] | undefined {
  const [program, git] = [programOf(words), gitCommand(words)]
  const [first, second = '', third = ''] = words.map(({ value }) => value)
  if (!program || !first || INTERPRETER.test(program) || isWrapper(program)) return undefined
  if (WRITERS.has(program) && program !== 'mkdir' && program !== 'touch') return undefined
  if (program === 'cd' || (git && (lossBy(git) || /^(config|rebase|submodule|bisect)$/.test(git.name))))
    return undefined
  if (!WITH_SUBCOMMANDS.has(program)) return [first]
  const isName = (word: string): boolean => /^[a-z][\w:.-]*$/i.test(word)
  if (!isName(second) || /^(exec|x|dlx|tool|shell|eval)$/.test(second)) return undefined
  const script = second === 'run' && /^(npm|pnpm|yarn)$/.test(program)
  if (second === 'run' && !script) return program === 'cargo' ? [first, second] : undefined
  const nested = script || /^(gh|aws|gcloud|az)$/.test(program) || /^(compose|pip)$/.test(second)
  if (!nested) return [first, second]
  return isName(third) && !/^(run|exec)$/.test(third) ? [first, second, third] : undefined
}
