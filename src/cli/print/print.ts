import { connectApi } from '../../client/connection.js'
import { projectRoot } from '../../platform/project.js'
import { OneworksError } from '../../protocol/errors.js'
import type { TurnResult } from '../../protocol/values.js'
import type { RunFlags } from '../flags.js'
import { modeIn, openSession } from '../open-session.js'
import { canAsk, printJson, printLine, printNote } from '../output.js'
import { onInterrupt } from './interrupt.js'
import { PrintedTurn, printResult, type Responder } from './printed-turn.js'

export const NO_PROMPT = 'There is no prompt.'

const askAtTerminal: Responder = async (request, signal) => (await import('./ask.js')).askAtTerminal(request, signal)

export async function print(text: string, flags: RunFlags): Promise<void> {
  const scripted = flags.inputFormat === 'stream-json'
  const attachments = flags.attach ? (await import('../attachments.js')).readUploads(flags.attach) : []
  if (!text.trim() && !scripted && attachments.length === 0) {
    throw new OneworksError(
      'usage',
      NO_PROMPT,
      'Give one as an argument or on stdin: oneworks -p "Fix the failing test"',
    )
  }
  const api = connectApi(process.env)
  const interrupted = onInterrupt()
  const { id, cwd, project } = await openSession(api, { ...flags, print: true })
  if ((flags.resume || flags.fork) && project !== projectRoot(process.cwd())) {
    printNote(`This session belongs to another project, and runs in ${cwd}.`, 'yellow')
  }
  const input = { session: id, text, attachments, timeoutSeconds: flags.timeout, permissionMode: modeIn(flags) }
  interrupted.throwIfAborted()
  if (scripted) {
    const prompted = await (await import('./script.js')).followScript(api, input, flags.outputFormat, interrupted)
    // Left behind, an empty session would be the one that `--resume` takes.
    if (!prompted && !flags.resume && !flags.fork && !flags.name) await api.removeSession({ session: id })
    return
  }
  if (flags.background) return announce(id, (await api.sendPrompt(input)).turnId, flags)
  const turn = new PrintedTurn(api, input, flags.outputFormat, canAsk() ? askAtTerminal : undefined)
  interrupted.addEventListener('abort', () => turn.cancel())
  printResult(await turn.run(), flags.outputFormat)
}

/** `status` speaks of the command, which has done its job. The turn's own is in `show` and `list`. */
function announce(sessionId: string, turnId: string, { outputFormat }: RunFlags): void {
  const result: TurnResult = { sessionId, status: 'completed', text: '', usage: null, error: null }
  if (outputFormat === 'text') printLine(sessionId)
  else printJson({ ...(outputFormat === 'json' ? {} : { type: 'result' }), ...result, background: true, turnId })
}
