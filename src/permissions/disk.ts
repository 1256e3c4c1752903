import { lstatSync, readFileSync, readlinkSync, type Stats, statSync } from 'node:fs'
import { dirname, isAbsolute, parse, sep } from 'node:path'
import { attempt } from '../platform/attempt.js'

const MAX_LINKS = 40
/** Past this, macOS cannot say whether a path is a link. */
const MAX_PATH_BYTES = 1000
const MAX_TEXT_BYTES = 1024 * 1024

/**
 * Makes a function that tells where an absolute path leads, whether or not it exists, or undefined when that cannot be
 * told. It remembers the links that it met, so it is for one decision.
 * It walks as the kernel does. `realpath` will not do: a write through a dangling link creates the link's target.
 */
export function linkFollower(): (path: string) => string | undefined {
  const targets = new Map<string, string | undefined>()
  const partsOf = (text: string): string[] => text.slice(parse(text).root.length).split(sep).reverse()
  return (path) => {
    const left = partsOf(path)
    let current = parse(path).root
    let links = 0
    for (let part = left.pop(); part !== undefined; part = left.pop()) {
      if (part === '' || part === '.') continue
      current = part === '..' ? dirname(current) : (current.endsWith(sep) ? current : current + sep) + part
      if (!targets.has(current)) {
        if (Buffer.byteLength(current) > MAX_PATH_BYTES || left.length > MAX_PATH_BYTES) return undefined
        // These lead somewhere else in the agent's process than in ours.
        if (/^\/(proc\/(thread-)?self|dev\/fd)$/.test(current)) return undefined
        targets.set(current, linkTarget(current))
      }
      const target = targets.get(current)
      if (target === undefined) continue
      if (++links > MAX_LINKS) return undefined
      current = isAbsolute(target) ? parse(target).root : dirname(current)
      left.push(...partsOf(target))
    }
    return current
  }
}

function linkTarget(path: string): string | undefined {
  return attempt(() => (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : undefined))
}

export function statOf(path: string): Stats | undefined {
  return attempt(() => statSync(path, { throwIfNoEntry: false }))
}

/** The text of a small, regular file. A pipe in its place would block for ever. */
export function smallText(path: string): string | undefined {
  const stats = statOf(path)
  return stats?.isFile() && stats.size <= MAX_TEXT_BYTES ? attempt(() => readFileSync(path, 'utf8')) : undefined
}

/** Differs once any of these files has changed, appeared or gone. */
export function stampOf(paths: string[]): string {
  return paths
    .map(statOf)
    .map((stats) => stats && `${stats.ino}:${stats.size}:${stats.ctimeMs}`)
    .join()
}

/** The rest of `path` inside `root`, with forward slashes. Both are normalised. */
export function below(root: string, path: string): string | undefined {
  if (path === root) return ''
  const prefix = root.endsWith(sep) ? root : root + sep
  if (!path.startsWith(prefix)) return undefined
  return sep === '/' ? path.slice(prefix.length) : path.slice(prefix.length).replaceAll(sep, '/')
}

export function within(roots: string[], path: string): boolean {
  return roots.some((root) => below(root, path) !== undefined)
}

export function inFolder(folder: string, names: string[]): string[] {
  return names.map((name) => `${folder === sep ? '' : folder}${sep}${name}`)
}
