import type { PermissionMode } from '../modes.js'
import type { Transcript } from '../transcript.js'

/** The modes in which a plan can be carried out, the most careful first. */
export const PLAN_MODES = ['default', 'acceptEdits', 'auto'] as const satisfies PermissionMode[]

/** Whether to offer `approvePlan`: a turn in plan mode ran to its end, and the model had the last word. */
export function planIsReady(transcript: Transcript, mode: PermissionMode): boolean {
  const { lastTurn, items } = transcript
  const planned = mode === 'plan' && lastTurn?.permissionMode === 'plan' && lastTurn.status === 'completed'
  return planned && isAtRest(transcript) && items.findLast(({ kind }) => kind !== 'notice')?.kind === 'assistant'
}

/** Whether to offer `retryTurn`. */
export function canRetry(transcript: Transcript): boolean {
  const status = transcript.lastTurn?.status
  return isAtRest(transcript) && (status === 'failed' || status === 'interrupted')
}

function isAtRest({ runningTurnId, queued }: Transcript): boolean {
  return runningTurnId === null && queued.size === 0
}
