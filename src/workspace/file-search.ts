import type { Dirent } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { realFolder } from '../platform/project.js'
import type { Env } from '../protocol/api.js'
import { below, onDisk, toBytes, toText } from './file-names.js'
import { FolderRules } from './folder-rules.js'
import { due, pause } from './pace.js'

const MAX_FILES = 300_000
const BATCH = 1000
/** A list is used for this many times as long as it took to make, so a small project is always listed afresh. */
const REUSE_FACTOR = 20
const MAX_REUSE_MS = 15_000

const lists = new Map<string, Promise<string[]>>()

/** The files under `cwd` whose paths fit `text` best, relative to it. Ignored files are left out. */
export async function findFiles(cwd: string, text: string, limit: number, env: Env): Promise<string[]> {
  const files = await recentList(realFolder(cwd), env)
  if (!text.trim()) return files.slice(0, limit)
  const { default: fuzzysort } = await import('fuzzysort')
  let best: { target: string; score: number }[] = []
  for (let from = 0; from < files.length; from += BATCH) {
    const found = fuzzysort.go(text, files.slice(from, from + BATCH), { limit, threshold: 0 })
    best = [...best, ...found.map(({ target, score }) => ({ target, score }))]
    best = best.sort((a, b) => b.score - a.score).slice(0, limit)
    // It would otherwise hold on to a prepared form of every path.
    fuzzysort.cleanup()
    if (due()) await pause()
  }
  return best.map(({ target }) => target)
}

function recentList(root: string, env: Env): Promise<string[]> {
  let list = lists.get(root)
  if (list) return list
  const began = performance.now()
  list = listFiles(root, env)
  lists.set(root, list)
  const expire = (): void => {
    const took = performance.now() - began
    if (took < 50) lists.delete(root)
    else setTimeout(() => lists.delete(root), Math.min(took * REUSE_FACTOR, MAX_REUSE_MS)).unref()
  }
  list.then(expire, expire)
  return list
}

/** The shallowest come first. */
async function listFiles(root: string, env: Env): Promise<string[]> {
  const files: string[] = []
  const top = toBytes(root)
  const folders: [string, FolderRules][] = [['', await FolderRules.above(root, env)]]
  for (const [folder, above] of folders) {
    const entries = await entriesIn(below(top, folder))
    const rules = await above.enter(below(top, folder), [...entries.keys()])
    for (const [name, entry] of entries) {
      if (due()) await pause()
      const path = below(folder, name)
      if (name === '.git' || rules.ignores(below(top, path), entry.isDirectory())) continue
      if (entry.isDirectory()) folders.push([path, rules])
      else if (files.push(toText(path)) >= MAX_FILES) return files
    }
  }
  return files
}

async function entriesIn(folder: string): Promise<Map<string, Dirent>> {
  try {
    const entries = await readdir(onDisk(folder), { withFileTypes: true, encoding: 'latin1' })
    return new Map(entries.map((entry) => [entry.name, entry]))
  } catch {
    return new Map()
  }
}
