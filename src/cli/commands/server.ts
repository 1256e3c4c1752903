import { NOT_RUNNING, serverStatus, stopServer } from '../../client/server-control.js'
import type { JsonFlag } from '../flags.js'
import { printJson, printLine, printNote } from '../output.js'

export async function status({ json }: JsonFlag): Promise<void> {
  const state = await serverStatus(process.env)
  if (json) printJson(state)
  else
    printLine(
      state.running ? `Running (pid ${state.pid}). Spare Cline processes ready: ${state.spares}.` : 'Not running.',
    )
}

export async function stop({ json }: JsonFlag): Promise<void> {
  const stopped = await stopServer(process.env)
  if (json) printJson(NOT_RUNNING)
  else printNote(stopped ? 'Stopped the server.' : 'The server was not running.')
}
