import { existsSync, lstatSync, readdirSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import picomatch from 'picomatch'
import { attempt } from '../platform/attempt.js'
import { statOf, within } from './disk.js'
import { gitCommand, lossBy } from './git-commands.js'
import { escaped } from './globs.js'
import { writableFolders } from './guards.js'
import { placeOf } from './places.js'
import { destinationOf, removedBy, rewrittenBy } from './programs.js'
import { git } from './repository.js'
import { pathOf } from './shell.js'
import { type Case, isNamed, type Objection } from './verdicts.js'
import { type Act, type Command, quoted, type Word } from './vocabulary.js'
import { isOption, programOf, wrappedBy } from './wrappers.js'

const MAX_TARGETS = 2000
const LOG = /\.(log|out|tmp)$/
const TEMP_FOLDER = /\bmktemp\b|\$\{?TMPDIR\b/

/** `names`: of what is in the targets, only entries whose name fits one of these patterns go. */
type Removal = { targets: Word[]; recursive: boolean; names?: string[] }

/** What a call plainly destroys that undo cannot bring back: a checkpoint holds neither git's data nor ignored files. */
export async function lossIn(it: Case, open: Objection[]): Promise<string | undefined> {
  for (const act of it.acts) {
    if (act.on !== 'execute' || !needsJudging(act, open)) continue
    if (movesToTemp(act, it)) return `${quoted(act)} would move files to a temp folder that ends with the session.`
    const gitWords = gitCommand(act.words)
    const removal = removalBy(act, it)
    const loss = gitWords ? lossBy(gitWords) : removal && (await lostFiles(act, removal, it))
    if (loss) return `${quoted(act)} can destroy ${loss}, which undo cannot bring back.`
  }
  return undefined
}

/** A rule for `echo` or `cat` says nothing of the file that its output goes to, so this holds for allowed lines too. */
export async function overwriteIn(it: Case, open: Objection[]): Promise<Objection | undefined> {
  const path = await firstUnsaved(overwrittenIn(it, open), undefined, it)
  if (!path) return undefined
  const act: Act = { on: 'edit', label: relative(it.places.cwd, path), place: placeOf(path) }
  return { act, reason: `It would overwrite ${quoted(act)}, which undo cannot bring back.` }
}

/** The project's older files that the line writes over. A log is there to be written anew. */
function overwrittenIn(it: Case, open: Objection[]): string[] {
  const paths = it.acts.flatMap((act) => {
    if (act.on === 'edit') return act.truncates && act.place ? [act.place.real] : []
    if (act.on !== 'execute' || !needsJudging(act, open)) return []
    return rewrittenBy(act.words).flatMap((word) => act.folders.flatMap((folder) => expand(word, folder, it) ?? []))
  })
  return paths.slice(0, MAX_TARGETS).filter((path) => {
    const stats = statOf(path)
    if (!stats?.isFile() || !stats.size || LOG.test(path) || !within([it.places.project], path)) return false
    return !it.madeBySession(path) && !isNamed('edit', placeOf(path), it)
  })
}

function needsJudging(act: Act, open: Objection[]): boolean {
  return act.implied || open.some((objection) => objection.act === act)
}

/** Whoever moves a file means to keep it, so this counts even where a checkpoint holds it. */
function movesToTemp(act: Act & Command, it: Case): boolean {
  const { places } = it
  if (programOf(act.words) !== 'mv') return false
  const destination = pathOf(destinationOf(act.words), places)
  const isTemp = (folder = places.cwd): boolean => {
    if (destination === undefined) return TEMP_FOLDER.test(act.line?.text ?? '')
    const path = places.real(resolve(folder, destination))
    return within(['/tmp', tmpdir()].map(places.real), path) && !within(writableFolders(it), path)
  }
  const moved = removedBy(act.words).flatMap((word) => act.folders.flatMap((folder) => expand(word, folder, it) ?? []))
  return act.folders.some(isTemp) && moved.some((path) => within(places.folders, path) && !it.madeBySession(path))
}

function removalBy({ words, folders }: Command, { places }: Case): Removal | undefined {
  const [program, args] = [programOf(words), words.slice(1)]
  if (program === 'find') {
    const inner = [...wrappedBy(words)].some((command) => Array.isArray(command) && removedBy(command).length > 0)
    if (!inner && !args.some(({ value }) => value === '-delete')) return undefined
    const firstTest = args.findIndex((word) => isOption(word) || word.value === '(' || word.value === '!')
    const starts = args.slice(0, firstTest)
    const names = args.filter((_, index) => /^-i?name$/.test(args[index - 1]?.value ?? '')).map(({ value }) => value)
    const narrowed = names.length > 0 && !/(^| )(!|-not) (\( )?-i?name /.test(args.map(({ value }) => value).join(' '))
    const targets = starts.length ? starts : [{ text: '.', value: '.' }]
    return { targets, recursive: true, ...(narrowed && { names: names.map((name) => name ?? '*') }) }
  }
  if (program === 'mv') {
    // A move loses nothing while it stays in the workspace.
    const destination = pathOf(destinationOf(words), places)
    const stays = (folder = places.cwd): boolean =>
      within(places.folders, places.real(resolve(folder, destination ?? '')))
    if (folders.every(stays)) return undefined
  }
  const targets = removedBy(words).filter(({ value }) => value !== '{}')
  return { targets, recursive: args.some(({ value }) => /^(-[a-z]*r|--recursive)/i.test(value ?? '')) }
}

async function lostFiles(act: Act & Command, removal: Removal, it: Case): Promise<string | undefined> {
  const { places } = it
  const found = removal.targets.flatMap((word) => act.folders.map((folder) => expand(word, folder, it)))
  const temporary = TEMP_FOLDER.test(act.line?.text ?? '')
  if (removal.recursive && found.includes(undefined) && !temporary) return 'folders that are only known once it runs'
  const paths = found.flatMap((some) => some ?? []).filter((path) => within(places.folders, path))
  if (paths.length > MAX_TARGETS) return 'more files than can be checked'
  const named = (path: string): string => quoted({ label: relative(places.cwd, path) || '.' })

  const older = paths.filter((path) => !it.madeBySession(path))
  const repository = removal.names
    ? removal.names.some((name) => picomatch.isMatch('.git', name, { dot: true })) && places.project
    : older.find((path) => it.controls?.covers(placeOf(path)) || existsSync(join(path, '.git')))
  if (repository) return `git's data or settings in ${named(repository)}`
  const lost = await firstUnsaved(older, removal.names, it)
  return lost && named(lost)
}

/** The first older entry that no checkpoint holds: an ignored file, a repository within, or one outside the project. */
async function firstUnsaved(paths: string[], names: string[] | undefined, it: Case): Promise<string | undefined> {
  const { places, repository } = it
  const outside = paths.find((path) => !within([repository?.checkout ?? places.project], path))
  if (outside || paths.length === 0) return outside
  if (!repository) return existsSync(join(places.project, '.gitignore')) ? paths[0] : undefined

  const { checkout } = repository
  const pathspecs = paths.flatMap(
    (path) =>
      names?.flatMap((name) => ['', '/**'].map((end) => `:(glob,icase)${escaped(path)}/**/${name}${end}`)) ??
      `:(literal)${path}`,
  )
  const list = async (...options: string[]): Promise<string[] | undefined> => {
    const args = ['ls-files', '-z', '--exclude-standard', '--others', ...options, '--', ...pathspecs]
    return (await git(args, checkout, places))?.split('\0').filter(Boolean)
  }
  const folders = !names && paths.some((path) => statOf(path)?.isDirectory())
  const [ignored, untracked] = await Promise.all([list('--ignored'), folders ? list() : []])
  if (!ignored || !untracked) return paths[0]
  // Git lists a repository within as a folder, and all else as files.
  const entries = [...ignored, ...untracked.filter((entry) => entry.endsWith('/'))]
  const lost = entries.find((entry) => !it.madeBySession(resolve(checkout, entry)))
  return lost && resolve(checkout, lost)
}

/** The entries on disk that a word names. A link stands for itself. Undefined when that cannot be told. */
function expand(word: Word, folder: string | undefined, { places }: Case): string[] | undefined {
  const path = pathOf(word, places, word.value ?? word.glob)
  const start = path !== undefined && isAbsolute(path) ? sep : folder
  if (path === undefined || start === undefined) return undefined
  let found = [start]
  for (const part of path.split('/').filter(Boolean)) {
    const fits = word.glob && /[*?[{]/.test(part) ? picomatch(part, { noextglob: true, nonegate: true }) : undefined
    const namesIn = (parent: string): string[] =>
      fits ? (attempt(() => readdirSync(parent)) ?? []).filter((name) => fits(name)) : [part]
    found = found.flatMap((parent) => namesIn(parent).map((name) => parent + sep + name))
    if (found.length > MAX_TARGETS) return undefined
  }
  return found
    .filter((entry) => attempt(() => lstatSync(entry)))
    .map((entry) => (path.endsWith('/') ? places.real(entry) : join(places.real(dirname(entry)), basename(entry))))
}
