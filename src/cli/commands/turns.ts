import { connectApi } from '../../client/connection.js'
import { latestTurn, startedTurn } from '../../client/followed-turn.js'
import type { Api } from '../../protocol/api.js'
import type { Problem } from '../../protocol/values.js'
import type { ModeFlags, OutputFormat } from '../flags.js'
import { modeIn } from '../open-session.js'
import { printNote } from '../output.js'
import { honourNohup, onInterrupt } from '../print/interrupt.js'
import { personAtTerminal, printResult, showTurn } from '../print/printed-turn.js'

type TurnFlags = { outputFormat: OutputFormat; timeout?: number }

/** It only watches: leaving does not cancel the turn, and with no terminal its requests are left to other clients. */
export async function wait(reference: string, { outputFormat, timeout }: TurnFlags): Promise<void> {
  honourNohup()
  const api = connectApi(process.env)
  const { id } = await api.getSession({ session: reference, cwd: process.cwd() })
  const turn = await latestTurn(api, id)
  const interrupted = onInterrupt()
  const late = timeout ? AbortSignal.timeout(timeout * 1000) : new AbortController().signal
  const respond = personAtTerminal()
  const answerIt = `Answer it with \`oneworks --resume ${id.slice(0, 8)}\`, or in the web app.`
  let [ended, needsPerson] = [false, false]
  const result = await showTurn(api, turn, outputFormat, {
    respond,
    leave: AbortSignal.any([interrupted, late]),
    admit(event, { requests }) {
      ended = event.type === 'turn.ended'
      needsPerson = requests.size > 0
      if (event.type === 'request.opened' && !respond && !turn.isAnswered?.(event.requestId, event.seq))
        printNote(`The turn is waiting for a person. ${answerIt}`, 'yellow')
      return true
    },
  })
  if (ended || result.status !== 'cancelled') return printResult(result, outputFormat)
  const error: Problem = interrupted.aborted
    ? { code: 'cancelled', message: 'Stopped waiting. The turn runs on.' }
    : needsPerson
      ? { code: 'approval_required', message: `After ${timeout} s the turn still waits for a person.`, hint: answerIt }
      : { code: 'timeout', message: `After ${timeout} s the turn is still running.`, hint: 'Wait again, or stop it.' }
  printResult({ ...result, status: interrupted.aborted ? 'cancelled' : 'interrupted', error }, outputFormat)
}

export function retry(reference: string, flags: TurnFlags & ModeFlags): Promise<void> {
  const options = { permissionMode: modeIn(flags), timeoutSeconds: flags.timeout }
  return runStarted(reference, flags, (api, input) => api.retryTurn({ ...input, ...options }))
}

export function compact(reference: string, flags: TurnFlags & { focus?: string }): Promise<void> {
  return runStarted(reference, flags, (api, input) => api.compactSession({ ...input, focus: flags.focus }))
}

async function runStarted(
  reference: string,
  { outputFormat }: TurnFlags,
  start: (api: Api, input: { session: string; unattended: boolean }) => Promise<{ turnId: string }>,
): Promise<void> {
  honourNohup()
  const api = connectApi(process.env)
  const { id: session } = await api.getSession({ session: reference, cwd: process.cwd() })
  const [respond, cancel] = [personAtTerminal(), onInterrupt()]
  const turn = await startedTurn(api, session, () => start(api, { session, unattended: !respond }))
  printResult(await showTurn(api, turn, outputFormat, { respond, cancel }), outputFormat)
}
