import { execFileSync } from 'node:child_process'
import { appendFileSync, mkdirSync, readFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { ifExists } from '../platform/files.js'
import type { Env } from '../protocol/api.js'

const PATTERN = '.oo.dev.config.*'

/** Keeps the user's own config out of commits, without touching a file that the repository tracks. */
export function excludeUserConfig(folder: string, env: Env): void {
  const file = excludeFile(folder, env)
  if (!file) return
  const text = ifExists(() => readFileSync(file, 'utf8')) ?? ''
  if (text.split(/\r?\n/).includes(PATTERN)) return
  mkdirSync(dirname(file), { recursive: true })
  appendFileSync(file, `${text && !text.endsWith('\n') ? '\n' : ''}${PATTERN}\n`)
}

/** Git knows where it is for worktrees and submodules too. Undefined outside a repository, or without git. */
function excludeFile(folder: string, { PATH, HOME }: Env): string | undefined {
  const options = { cwd: folder, env: { PATH, HOME }, encoding: 'utf8', stdio: 'pipe', timeout: 5000 } as const
  try {
    return resolve(folder, execFileSync('git', ['rev-parse', '--git-path', 'info/exclude'], options).trimEnd())
  } catch {
    return undefined
  }
}
