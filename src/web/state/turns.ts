import { toProblem } from '../../protocol/errors.js'
import type { Answer } from '../../protocol/events.js'
import type { Transcript } from '../../protocol/transcript.js'
import type { Session, Upload } from '../../protocol/values.js'
import { t } from '../text/language.js'
import { refusal } from '../text/problems.js'
import { api } from './api.js'
import { attempt, toast } from './requests.js'
import { refresh } from './session-list.js'

/** With `command`, the text is a `!command`. The attachments and the comments then wait for the next prompt. */
export type Prompt = { turnId: string; text: string; typed: number; attachments?: Upload[]; command?: string }

/**
 * Makes sure that the next turn has the folder, mode and model that are on screen. `shown` is the session as the page
 * shows it, with the configured model where it has none of its own.
 */
export async function confirmShown(shown: Session, moveTo?: string): Promise<void> {
  const { id, cwd, permissionMode, effort } = shown
  const model = shown.model ?? undefined
  const now = await api.getSession({ session: id })
  const same = now.cwd === cwd && now.permissionMode === permissionMode && now.effort === effort
  if (!same || (now.model && now.model !== model)) {
    refresh(now)
    throw refusal(t.changedElsewhere)
  }
  // Resuming takes from the config whatever it is not given, and drops a mode that approves everything.
  if (now.status === 'dormant' || moveTo)
    await api.openSession({ resume: id, cwd: moveTo ?? cwd, moveHere: Boolean(moveTo), permissionMode, model })
  // Otherwise a live session would follow a change of the config.
  else if (model) await api.updateSession({ session: id, model })
}

/** Starts a turn with what the composer holds. */
export function startTurn(session: string, { command, ...prompt }: Prompt, steer?: boolean): Promise<unknown> {
  return command
    ? api.runCommand({ session, turnId: prompt.turnId, command })
    : api.sendPrompt({ session, ...prompt, steer })
}

/** Names the turn that is on screen, so that a late or repeated stop ends no other. */
export function stopTurn(session: string, transcript: Transcript): void {
  attempt(api.cancelTurn({ session, turnId: transcript.runningTurnId ?? undefined }))
}

/** Says whether this answer was the one that counted. */
export async function answerRequest(session: string, requestId: string, answer: Answer): Promise<boolean> {
  try {
    await api.answerRequest({ session, requestId, answer })
    return true
  } catch (error) {
    if (toProblem(error).code !== 'request_closed') throw error
    // The card is gone by now, or about to go, so it cannot say this itself.
    toast.set({ level: 'warning', text: t.answeredElsewhere })
    return false
  }
}
