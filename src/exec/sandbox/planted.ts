import {
  cpSync,
  type FSWatcher,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  watch,
} from 'node:fs'
import { basename, dirname, join, relative } from 'node:path'
import type { Rights } from '../../permissions/rights.js'
import { attempt } from '../../platform/attempt.js'
import { ancestors, outermost, withinAny } from './disk.js'
import type { Blocked } from './program.js'
import { isInert, type Repository } from './repository.js'
import type { Finding } from './scan.js'
import { protectionsOf } from './view.js'

/** The protected paths that exist, each with the target of the link that it is or lies behind, if any. */
export type Census = Map<string, string>

/** When this process last set out to write each path. */
const ownWrites = new Map<string, number>()
/** Well over the time for which a command is answerable for new files. */
const OWN_WRITE_KEPT_MS = 10 * 60_000

/** Call before the host itself writes a file in a workspace, so that no running command is blamed for it. */
export function noteOwnWrite(path: string): void {
  ownWrites.delete(path)
  ownWrites.set(path, Date.now())
  for (const [oldest, time] of ownWrites) {
    if (time > Date.now() - OWN_WRITE_KEPT_MS) break
    ownWrites.delete(oldest)
  }
}

/** A file that is only hidden for its name, such as a new `test.pem`, is the command's to make. */
export function censusOf(rights: Rights, findings: Finding[], repositories: Repository[], working: string[]): Census {
  const fixed = new Set(rights.guard.fixed.map(({ path }) => path))
  const census: Census = new Map()
  for (const { path, protection } of protectionsOf(rights, findings, repositories)) {
    if ((protection === 'hidden' && !fixed.has(path)) || !withinAny(path, working)) continue
    if (!attempt(() => lstatSync(path, { throwIfNoEntry: false }))) continue
    const link = [path, ...ancestors(path)].findLast(
      (entry) => withinAny(entry, working) && lstatSync(entry).isSymbolicLink(),
    )
    census.set(link ?? path, link ? readlinkSync(link) : '')
  }
  return census
}

/**
 * A mount can protect only what exists, and a placeholder would show in the user's project. So a protected file that a
 * command has made is moved to `shelf`, where nothing obeys it and nothing is lost, and a link that it changed is put back.
 */
export function setAside(
  before: Census,
  after: Census,
  since: number,
  shelf: string,
  cwd: string,
): Blocked | undefined {
  const isOurs = (path: string): boolean =>
    [...ownWrites].some(([written, time]) => time >= since && withinAny(written, [path]))
  const covered = [...before].flatMap(([path, target]) => (target ? [] : [path]))
  const planted = outermost(
    [...after].flatMap(([path, target]) => {
      const known = before.get(path) === target || withinAny(dirname(path), covered) || isOurs(path)
      return known || (!target && path.includes('/.git/') && isInert(path)) ? [] : [path]
    }),
  )
  const unlinked = [...before].filter(([path, target]) => target && after.get(path) !== target)
  if (planted.length + unlinked.length === 0) return undefined
  mkdirSync(shelf, { recursive: true })
  const folder = mkdtempSync(join(shelf, 'files-'))
  for (const [index, path] of planted.entries()) {
    cpSync(path, join(folder, `${index + 1}-${basename(path)}`), { recursive: true, verbatimSymlinks: true })
    rmSync(path, { recursive: true })
  }
  for (const [path, target] of unlinked) attempt(() => symlinkSync(target, path))
  const names = [...new Set([...planted, ...unlinked.map(([path]) => path)])].map((path) => relative(cwd, path))
  const moved = planted.length ? `; what it wrote there was moved to ${folder}` : ''
  return { what: 'write', detail: `The command may not write ${names.slice(0, 5).join(', ')}${moved}.` }
}

/**
 * A `commondir` in a main git folder would make the user's git obey another config. Git never makes one there, so it is
 * set aside whenever it appears, also long after a job has started.
 */
export function watchForRedirect(
  gitDir: string,
  shelf: string,
  onMoved: (blocked: Blocked) => void,
): FSWatcher | undefined {
  const path = join(gitDir, 'commondir')
  const check = (_: string, name: string | null): void => {
    if (name !== 'commondir' || !attempt(() => lstatSync(path))) return
    const blocked = attempt(() => setAside(new Map(), new Map([[path, '']]), Date.now(), shelf, dirname(gitDir)))
    if (blocked) onMoved(blocked)
  }
  return attempt(() => watch(gitDir, { persistent: false }, check).on('error', () => {}))
}
