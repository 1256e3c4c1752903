import { constants, type Stats } from 'node:fs'
import { due, pause } from './pace.js'

/**
 * What is at a path: the mode with its type bits, and git's id for the bytes of a file or the target of a link. A folder
 * has an empty id. Null stands for nothing at all.
 */
export type Version = { mode: number; id: string }

export type Change = { path: string; before: Version | null; after: Version | null }

/** For what was seen but not stored: the id only tells one state from another. */
export function unkept({ mode, size, mtimeMs }: Stats): Version {
  return { mode, id: `?${size}-${mtimeMs}` }
}

export function isKept(version: Version | null): boolean {
  return !version?.id.startsWith('?')
}

export function same(a: Version | null, b: Version | null): boolean {
  return a?.id === b?.id && a?.mode === b?.mode
}

function typeOf(version: Version | null): number {
  return (version?.mode ?? 0) & constants.S_IFMT
}

export function isFolder(version: Version | null): boolean {
  return typeOf(version) === constants.S_IFDIR
}

export function isLink(version: Version | null): boolean {
  return typeOf(version) === constants.S_IFLNK
}

export function isFile(version: Version | null): boolean {
  return typeOf(version) === constants.S_IFREG
}

export function hasBytes(version: Version | null): version is Version {
  return isFile(version) || isLink(version)
}

export function reversed({ path, before, after }: Change): Change {
  return { path, before: after, after: before }
}

/** The changes of each path in order, with those that follow straight on from one another joined. */
export async function chainsOf(changes: Change[]): Promise<Map<string, Change[]>> {
  const chains = new Map<string, Change[]>()
  for (const { path, before, after } of changes) {
    if (due()) await pause()
    const chain = chains.get(path) ?? []
    const last = chain.at(-1)
    if (last && same(last.after, before)) last.after = after
    else chain.push({ path, before, after })
    chains.set(path, chain)
  }
  return chains
}
