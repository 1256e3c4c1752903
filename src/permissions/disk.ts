import { type Dirent, lstatSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs'
import { dirname, isAbsolute, join, parse, sep } from 'node:path'
import { runInNewContext } from 'node:vm'
import type { Disk, Search } from './context.js'

const MAX_LINKS = 40
/** Past this, macOS cannot say whether a path is a link. */
const MAX_PATH_BYTES = 1000
const MAX_ENTRIES = 200_000
const MAX_FILE_BYTES = 8 * 1024 * 1024
const MAX_MATCH_MS = 500

/** Hidden files that neither of Cline's two search engines opens. */
const NEVER_SEARCHED = /^\.([^.]+|env(\.(local|dev|development|test|staging|prod|production))+)$/
/** Syntax that ripgrep, which Cline tries first, reads differently from JavaScript. */
const RIPGREP_SYNTAX = /\(\?[^:]|\\[^\Wbdswnt]|\\[<>]|\\b\{|\[\^?\]|\[[^\]]*(\[|&&|--|~~)|[*+?}][+{]|\{[,\s]|,\s+\d*\}/

export const realDisk: Disk = { realPath, searchHits }

/** Walks as the kernel does. `realpath` will not do: a write through a dangling link creates the link's target. */
function realPath(path: string): string | undefined {
  const partsOf = (text: string): string[] => text.slice(parse(text).root.length).split(sep).reverse()
  const left = partsOf(path)
  let current = parse(path).root
  let links = 0
  for (let part = left.pop(); part !== undefined; part = left.pop()) {
    current = join(current, part)
    if (Buffer.byteLength(current) > MAX_PATH_BYTES || left.length > MAX_PATH_BYTES) return undefined
    // These lead somewhere else in the agent's process than in ours.
    if (/^\/(proc\/(thread-)?self|dev\/fd)$/.test(current)) return undefined
    const target = linkTarget(current)
    if (target === undefined) continue
    if (++links > MAX_LINKS) return undefined
    current = isAbsolute(target) ? parse(target).root : dirname(current)
    left.push(...partsOf(target))
  }
  return current
}

function linkTarget(path: string): string | undefined {
  return attempt(() => (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : undefined))
}

function searchHits({ folder, queries, skip, guarded }: Search): ReturnType<Disk['searchHits']> {
  const folders = [folder]
  const candidates: string[] = []
  let seen = 0
  for (const parent of folders) {
    const entries: Dirent[] = attempt(() => readdirSync(parent, { withFileTypes: true })) ?? []
    seen += entries.length
    if (seen > MAX_ENTRIES) break
    for (const entry of entries) {
      const path = parent + sep + entry.name
      if (entry.isDirectory() && !skip.test(entry.name)) folders.push(path)
      if (entry.isFile() && !NEVER_SEARCHED.test(entry.name) && guarded(path)) candidates.push(path)
    }
  }
  return { files: quotable(candidates, queries), complete: seen <= MAX_ENTRIES }
}

/** In doubt, all of them. The model wrote the patterns, so they run under a time limit. */
function quotable(files: string[], queries: string[]): string[] {
  if (files.length === 0 || queries.some((query) => RIPGREP_SYNTAX.test(query))) return files
  const check = (): string[] => {
    const patterns = queries.map((query) => new RegExp(query, 'i'))
    // For ripgrep, words and digits are those of every script.
    const anyScript = queries.some((query) => /\\[bdw]/.test(query))
    const quoted = (line: string): boolean =>
      patterns.some((pattern) => pattern.test(line)) || (anyScript && /[^\P{L}a-zA-Z]/u.test(line))
    return files.filter(
      (file) => statSync(file).size > MAX_FILE_BYTES || readFileSync(file, 'utf8').split('\n').some(quoted),
    )
  }
  return attempt(() => runInNewContext('check()', { check }, { timeout: MAX_MATCH_MS }) as string[]) ?? files
}

function attempt<T>(operation: () => T): T | undefined {
  try {
    return operation()
  } catch {
    return undefined
  }
}
