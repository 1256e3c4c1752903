import { spawn } from 'node:child_process'
import { readdir, readFile, stat } from 'node:fs/promises'
import { sep } from 'node:path'
import { setImmediate as breathe } from 'node:timers/promises'
import { createContext, Script } from 'node:vm'
import { attempt } from '../platform/attempt.js'
import type { Env } from '../protocol/api.js'

const MAX_FILES = 500_000
const MAX_FILE_BYTES = 8 * 1024 * 1024
const MAX_LISTING_MS = 20_000
const MAX_TIMEOUTS = 20
/** How much is done before the server gets its turn. */
const SLICE = { files: 500, lines: 2000, ms: 25 }

/** The folders that Cline's own search leaves out. */
const NEVER_ENTERED =
  /^(\.git|node_modules|dist|build|\.next|coverage|__pycache__|\.?venv|\.cache|\.turbo|\.output|out|target|bin|obj)$/
/** Hidden files that Cline's own search does not open. */
const NEVER_OPENED = /(^|[\\/])\.([^.\\/]+|env(\.(local|dev|development|test|staging|prod|production))+)$/
/** Syntax that ripgrep, which Cline tries first, reads differently from JavaScript. */
const RIPGREP_SYNTAX = /\(\?[^:]|\\[^\Wbdswnt]|\\[<>]|\\b\{|\[\^?\]|\[[^\]]*(\[|&&|--|~~)|[*+?}][+{]|\{[,\s]|,\s+\d*\}/

export type Search = { folder: string; queries: string[]; env: Env; guarded(file: string): boolean }

/**
 * The guarded files that a search would quote. `complete` is false when the folder was too large to check.
 * Cline runs ripgrep; when that finds nothing, it searches ripgrep's list of files, hidden ones included. Only where
 * ripgrep is missing or fails does it walk the tree, ignored folders too. The same files are looked at here.
 */
export async function searchHits(search: Search): Promise<{ files: string[]; complete: boolean }> {
  const candidates = new Set<string>()
  let seen = 0
  const visit = (file: string): boolean => {
    if (search.guarded(file)) candidates.add(file)
    return ++seen <= MAX_FILES
  }
  const visitAsCline = (file: string): boolean => NEVER_OPENED.test(file) || visit(file)
  const [, listed] = await Promise.all([
    listWithRipgrep([], search, visit),
    listWithRipgrep(['--hidden', '-g', '!.git'], search, (file) => !file.includes(`${sep}.`) || visitAsCline(file)),
  ])
  if (!listed && seen <= MAX_FILES) await walk(search.folder, visitAsCline)
  return { files: await quotable([...candidates].sort(), search.queries), complete: seen <= MAX_FILES }
}

/** False when ripgrep is missing or fails. */
async function listWithRipgrep(args: string[], { folder, env }: Search, visit: Visit): Promise<boolean> {
  const child = spawn('rg', ['--files', '--null', '--no-ignore-global', ...args], {
    cwd: folder,
    env: { PATH: env.PATH, RIPGREP_CONFIG_PATH: env.RIPGREP_CONFIG_PATH },
    stdio: ['ignore', 'pipe', 'ignore'],
    timeout: MAX_LISTING_MS,
  })
  const succeeded = new Promise<boolean>((done) => {
    child.on('error', () => done(false)).on('close', (code) => done(code === 0))
  })
  let unfinished = ''
  for await (const chunk of child.stdout.setEncoding('utf8')) {
    const names = (unfinished + chunk).split('\0')
    unfinished = names.pop() ?? ''
    if (!(await visitAll(folder, names, visit))) break
  }
  return succeeded
}

/** Returns false to stop. */
type Visit = (file: string) => boolean

async function visitAll(folder: string, names: string[], visit: Visit): Promise<boolean> {
  for (const [index, name] of names.entries()) {
    if (index % SLICE.files === SLICE.files - 1) await breathe()
    if (!visit(folder + sep + name)) return false
  }
  return true
}

async function walk(root: string, visit: Visit): Promise<void> {
  const folders = [root]
  for (const folder of folders) {
    const files: string[] = []
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
      if (entry.isFile()) files.push(entry.name)
      else if (entry.isDirectory() && !NEVER_ENTERED.test(entry.name)) folders.push(folder + sep + entry.name)
    }
    if (!(await visitAll(folder, files, visit))) return
  }
}

const check = new Script('check()')

/** In doubt, a file counts. The model wrote the patterns, so they run in slices, each under a time limit. */
async function quotable(files: string[], queries: string[]): Promise<string[]> {
  const patterns = attempt(() => queries.map((query) => new RegExp(query, 'i')))
  if (files.length === 0 || !patterns || queries.some((query) => RIPGREP_SYNTAX.test(query))) return files
  // For ripgrep, words and digits are those of every script.
  if (queries.some((query) => /\\[bdw]/.test(query))) patterns.push(/[^\P{L}a-zA-Z]/u)
  const timed = createContext({})
  let timeouts = 0

  const quotes = async (lines: string[]): Promise<boolean> => {
    timed.check = () => lines.some((line) => patterns.some((pattern) => pattern.test(line)))
    // A busy machine runs out of time too, so it gets further tries.
    for (; timeouts < MAX_TIMEOUTS; timeouts++) {
      await breathe()
      const found = attempt(() => check.runInContext(timed, { timeout: SLICE.ms }) as boolean)
      if (found !== undefined) return found
    }
    return true
  }
  const isQuoted = async (file: string): Promise<boolean> => {
    if ((await stat(file)).size > MAX_FILE_BYTES) return true
    const bytes = await readFile(file)
    // ripgrep decodes UTF-16 where it finds the mark.
    if ((bytes[0] ?? 0) >= 0xfe) return true
    const lines = bytes.toString().split('\n')
    for (let first = 0; first < lines.length; first += SLICE.lines) {
      if (await quotes(lines.slice(first, first + SLICE.lines))) return true
    }
    return false
  }
  const hits: string[] = []
  // What cannot be opened here cannot be opened by Cline either.
  for (const file of files) if (await isQuoted(file).catch(() => false)) hits.push(file)
  return hits
}
