import { execFileSync } from 'node:child_process'
import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { describeCall } from '../../src/cline/calls/call.js'
import { type DecideOptions, decide, type PolicyContext } from '../../src/permissions/index.js'
import { scratchFolder } from '../support/scratch-folder.js'

export type Call = { name: string; input: unknown }
export type Setting = Partial<PolicyContext['rules'] & Omit<PolicyContext, 'rules'> & DecideOptions>

export const bash = (...commands: unknown[]): Call => ({ name: 'run_commands', input: { commands } })
export const read = (path: string): Call => ({ name: 'read_files', input: { files: [{ path }] } })
export const edit = (path: string): Call => ({ name: 'editor', input: { path, new_text: 'new' } })
export const patch = (input: string): Call => ({ name: 'apply_patch', input: { input } })
export const search = (query: string): Call => ({ name: 'search_codebase', input: { queries: [query] } })
export const webFetch = (url: string): Call => ({
  name: 'fetch_web_content',
  input: { requests: [{ url, prompt: 'what' }] },
})
export const tool = (name: string, input: unknown = {}): Call => ({ name, input })

/** A project on disk with secrets and symlinks in it, and the policy's decision for a call made there. */
export function workspace(files: Record<string, string> = {}) {
  const root = scratchFolder({
    'project/src/a.ts': 'const needle = 1',
    'project/.env': 'DATABASE_URL=x',
    'project/server.pem': 'PRIVATE KEY',
    'project/vault/plans.txt': 'the merger\nслияние',
    'outside/file': '',
    ...files,
  })
  const project = join(root, 'project')
  const links = { out: '../outside', dangling: '../outside/new', alias: '.env', gitlink: '.git', loop: 'loop' }
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(project, name))

  const userHome = join(root, 'user')
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.test', ...args], {
      cwd: project,
      env: { PATH: process.env.PATH, HOME: userHome },
      stdio: 'pipe',
    })
  git('init')

  const contextOf = ({ allow = [], ask = [], deny = [], ...rest }: Setting = {}): PolicyContext => ({
    mode: 'default',
    rules: { allow, ask, deny },
    cwd: project,
    project,
    addDirs: [],
    userHome,
    agentHome: join(root, 'oneworks/home'),
    oneworksHome: join(root, 'oneworks'),
    pluginFiles: [join(project, 'guard.mjs')],
    sandbox: false,
    madeBySession: () => false,
    ...rest,
  })
  const judge = (call: Call | string, setting: Setting = {}) => {
    const { name, input } = typeof call === 'string' ? bash(call) : call
    return decide(describeCall('1', name, input, setting.cwd ?? project), contextOf(setting), setting)
  }
  /** Checks the action for each call. A string is a command. */
  const expectActions = async (setting: Setting, expected: Expected) => {
    for (const [action, calls] of Object.entries(expected)) {
      for (const call of calls) {
        const decision = await judge(call, setting)
        expect.soft(decision.action, `${JSON.stringify(call).slice(0, 200)}: ${decision.reason}`).toBe(action)
      }
    }
  }
  return { root, project, userHome, git, contextOf, judge, expectActions }
}

export type Expected = Partial<Record<'allow' | 'ask' | 'deny', (Call | string)[]>>

export function under(title: string, setting: Setting, expected: Expected, files?: Record<string, string>) {
  test(title, () => workspace(files).expectActions(setting, expected))
}
