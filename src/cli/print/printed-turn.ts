import { type Attendant, attendTurn, type Responder, type TurnSource } from '../../client/turn.js'
import type { Api } from '../../protocol/api.js'
import { exitCodeFor } from '../../protocol/errors.js'
import type { TurnResult } from '../../protocol/values.js'
import type { OutputFormat } from '../flags.js'
import { canAsk, printJson, printNote, printProblem } from '../output.js'
import { PlainView } from './plain-view.js'

type Shown = Omit<Attendant, 'onEvent'> & {
  /** Called before each event is shown. False leaves the event out. */
  admit?(...event: Parameters<NonNullable<Attendant['onEvent']>>): boolean | Promise<boolean>
}

/** Shows a turn as it runs. Never rejects: whatever goes wrong is in the result, beside the text so far. */
export async function showTurn(
  api: Api,
  source: TurnSource,
  format: OutputFormat,
  { admit, ...attendant }: Shown,
): Promise<TurnResult> {
  const view = new PlainView(format === 'text')
  const { result } = await attendTurn(api, source, {
    ...attendant,
    async onEvent(event, transcript) {
      if (admit && !(await admit(event, transcript))) return
      if (format === 'stream-json') printJson(event)
      else view.show(event, transcript)
    },
  })
  view.endMessage()
  return result
}

export function printResult(result: TurnResult, format: OutputFormat): void {
  if (format !== 'text') printJson(format === 'json' ? result : { type: 'result', ...result })
  if (result.error && result.status === 'cancelled') printNote(result.error.message, 'yellow')
  else if (result.error) printProblem(result.error)
  if (result.error) process.exitCode = exitCodeFor(result.error)
}

/** The person at the terminal, if there is one. */
export function personAtTerminal(): Responder | undefined {
  return canAsk() ? async (request, closed) => (await import('./ask.js')).askAtTerminal(request, closed) : undefined
}
