import { serveAcp } from '../../acp/agent.js'
import { connectApi } from '../../client/connection.js'
import type { ModeFlags, RunFlags } from '../flags.js'
import { modeIn } from '../open-session.js'
import { printNote } from '../output.js'

export async function acp(flags: ModeFlags & Pick<RunFlags, 'model' | 'effort'> & { init?: true }): Promise<void> {
  if (flags.init) return (await import('./init.js')).init()
  if (process.stdin.isTTY) printNote('This speaks ACP to an editor, which starts it by itself. Ctrl-D ends it.')
  const options = { model: flags.model, effort: flags.effort, permissionMode: modeIn(flags) }
  const server = { api: connectApi(process.env), ifRunning: connectApi(process.env, { start: false }) }
  await serveAcp(server, options, process.stdin, process.stdout)
}
