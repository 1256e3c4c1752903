import { join } from 'node:path'
import { readJson, writeAtomically } from '../../platform/files.js'
import { layoutOf, oneworksHome } from '../../platform/paths.js'

/** As many as the editor recalls. */
const KEPT = 100
const LONGEST_KEPT = 20_000

/** It lies among the session's own files, so it is as private as they are, and `oneworks rm` deletes it. */
function fileOf(sessionId: string): string {
  return join(layoutOf(oneworksHome(process.env)).sessions, sessionId, 'typed-prompts.json')
}

/** `text` must come from the session's log, where the server has masked every secret that it knows. */
export function keepPrompt(sessionId: string, text: string): void {
  if (text.length > LONGEST_KEPT) return
  try {
    writeAtomically(fileOf(sessionId), JSON.stringify([...promptsOf(sessionId), text].slice(-KEPT)))
  } catch {
    // The prompt is safe in the log, and the server reports a full disk.
  }
}

/** The latest prompts that were typed into these sessions, which come newest first. The newest prompt is last. */
export function recentPrompts(sessionIds: string[]): string[] {
  const prompts: string[] = []
  for (const id of sessionIds) if (prompts.length < KEPT) prompts.unshift(...promptsOf(id))
  return prompts.slice(-KEPT)
}

function promptsOf(sessionId: string): string[] {
  try {
    return (readJson<unknown[]>(fileOf(sessionId)) ?? []).filter((text) => typeof text === 'string')
  } catch {
    // A damaged file costs only the recall of its prompts.
    return []
  }
}
