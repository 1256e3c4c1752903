import { appendFileSync, renameSync, statSync } from 'node:fs'

const ROTATE_AT_BYTES = 1024 * 1024

/** Appends a line, keeping one older file beside the current one. A log that cannot be written stops nothing. */
export function appendLog(path: string, text: string): void {
  try {
    if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) >= ROTATE_AT_BYTES) renameSync(path, `${path}.1`)
    appendFileSync(path, `${new Date().toISOString()} ${text.slice(0, 10_000)}\n`, { mode: 0o600 })
  } catch {}
}
