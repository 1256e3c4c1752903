import type { PermissionMode } from '../modes.js'
import type { Item, Transcript } from '../transcript.js'

/** The modes in which a plan can be carried out, the most careful first. */
export const PLAN_MODES = ['default', 'acceptEdits', 'auto'] as const satisfies PermissionMode[]

/** Whether to offer `approvePlan`: in plan mode, the last turn ran to its end and the model had the last word. */
export function planIsReady(transcript: Transcript, mode: PermissionMode): boolean {
  const ending = endingOf(transcript)
  const cutShort = ending.some((item) => item.kind === 'notice' && (item.level === 'error' || STOPS.test(item.code)))
  return mode === 'plan' && ending[0]?.kind === 'assistant' && !cutShort
}

/** Whether to offer `retryTurn`. */
export function canRetry(transcript: Transcript): boolean {
  return endingOf(transcript).some((item) => item.kind === 'notice' && item.level === 'error')
}

const STOPS = /^(cancelled|interrupted)$/

/** The last item that is no notice, and the notices after it. Empty while a turn runs or waits. */
function endingOf({ items, runningTurnId, queued }: Transcript): Item[] {
  const last = items.findLastIndex((item) => item.kind !== 'notice')
  return runningTurnId !== null || queued.size > 0 || last < 0 ? [] : items.slice(last)
}
