import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describeCall } from '../../src/cline/calls/call.js'
import { decide, type PolicyContext } from '../../src/permissions/policy.js'
import { scratchFolder } from '../support/scratch-folder.js'

export type Call = { name: string; input: unknown }
export type Setting = Partial<PolicyContext['rules'] & Pick<PolicyContext, 'mode' | 'subagents'>>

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
export function workspace() {
  const root = scratchFolder({
    'project/src/a.ts': 'const needle = 1',
    'project/.env': 'DATABASE_URL=x',
    'project/server.pem': 'PRIVATE KEY',
    'project/vault/plans.txt': 'the merger\nслияние',
    'project/.git/config': '',
    'outside/file': '',
  })
  const project = join(root, 'project')
  const links = { out: '../outside', dangling: '../outside/new', alias: '.env', gitlink: '.git', loop: 'loop' }
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(project, name))

  const contextOf = ({ mode = 'default', subagents = false, ...rules }: Setting = {}): PolicyContext => ({
    mode,
    subagents,
    rules: { allow: [], ask: [], deny: [], ...rules },
    cwd: project,
    project,
    userHome: join(root, 'user'),
    agentHome: join(root, 'oneworks/home'),
    oneworksHome: join(root, 'oneworks'),
    pluginFiles: [join(project, 'guard.mjs')],
  })
  const judge = ({ name, input }: Call, setting?: Setting) =>
    decide(describeCall('1', name, input, project), contextOf(setting))
  return { root, project, contextOf, judge }
}
