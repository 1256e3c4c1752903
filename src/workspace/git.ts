import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs'
import { devNull } from 'node:os'
import { delimiter, isAbsolute, join, sep } from 'node:path'
import type { Env } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'

const TIMEOUT_MS = 120_000

export type GitProcess = { child: ChildProcessWithoutNullStreams; ended: Promise<void> }

/** Tools such as npm put a project's own folders on the PATH, where the agent could leave a `git` for us to run. */
export function withoutProgramsIn(root: string, env: Env): Env {
  const isOutside = (folder: string): boolean => {
    try {
      return isAbsolute(folder) && !`${realpathSync.native(folder)}${sep}`.startsWith(root + sep)
    } catch {
      return false
    }
  }
  return { ...env, PATH: env.PATH?.split(delimiter).filter(isOutside).join(delimiter) || undefined }
}

/** Git in the user's repository, with its config but none of the programs that a config can name for these commands. */
export function userGit(cwd: string, args: string[], env: Env): GitProcess {
  const inert = ['-c', `core.hooksPath=${devNull}`, '-c', 'core.fsmonitor=false', '-c', 'protocol.allow=never']
  const { PATH, HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL } = withoutProgramsIn(cwd, env)
  return start(cwd, [...inert, ...args], { PATH, HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL })
}

/** Git in an empty repository of ours under `folder`. It reads nobody's config, so it knows no filter and no hook. */
export function privateGit(folder: string, args: string[], env: Env, variables: Env): GitProcess {
  const repository = join(folder, 'git')
  if (!existsSync(join(repository, 'HEAD'))) {
    for (const name of ['objects', 'refs']) mkdirSync(join(repository, name), { recursive: true, mode: 0o700 })
    writeFileSync(join(repository, 'HEAD'), 'ref: refs/heads/none\n')
  }
  return start(folder, args, { PATH: env.PATH, GIT_DIR: repository, GIT_CONFIG_NOSYSTEM: '1', ...variables })
}

/** What the process printed, a character for each byte. */
export async function outputOf({ child, ended }: GitProcess, input = ''): Promise<string> {
  let output = ''
  child.stdout.setEncoding('latin1').on('data', (text: string) => {
    output += text
  })
  child.stdin.end(input, 'latin1')
  await ended
  return output
}

function start(cwd: string, args: string[], env: Env): GitProcess {
  const child = spawn('git', args, { cwd, env: { ...env, LC_ALL: 'C' }, windowsHide: true })
  const timer = setTimeout(() => child.kill(), TIMEOUT_MS).unref()
  let complaint = ''
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    complaint = (complaint + text).slice(-2000)
  })
  child.stdin.on('error', () => {})
  const ended = new Promise<void>((resolve, reject) => {
    child.on('error', (error) => {
      reject(new OneworksError('git_missing', `Git could not be started: ${error.message}`, 'Install git.'))
    })
    child.on('close', (code) => {
      clearTimeout(timer)
      if (code === 0) resolve()
      else reject(new OneworksError('git_failed', `Git failed: ${complaint.trim() || 'it was stopped.'}`))
    })
  })
  // A caller that reads the output first looks at the ending later.
  ended.catch(() => {})
  return { child, ended }
}
