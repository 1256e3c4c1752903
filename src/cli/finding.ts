import { harmless } from '../platform/terminal-text.js'
import { toProblem } from '../protocol/errors.js'
import { paint } from './output.js'

/** `failed` stops sessions from running; `warning` only limits them. `hint` is the step that mends it. */
export type Finding = { status: 'ok' | 'warning' | 'failed' | 'skipped'; detail: string; hint?: string }

export const ok = (detail: string): Finding => ({ status: 'ok', detail })
export const warning = (detail: string, hint?: string): Finding => ({ status: 'warning', detail, hint })
export const skipped = (detail: string): Finding => ({ status: 'skipped', detail })

/** Doctor reports a fault in the words of the command that would meet it. */
export function fromError(error: unknown, status: 'failed' | 'warning' = 'failed'): Finding {
  const { message, hint } = toProblem(error)
  return { status, detail: message, hint }
}

const COLOURS = { ok: 'green', warning: 'yellow', failed: 'red', skipped: 'dim' } as const
const [STATUS_WIDTH, NAME_WIDTH] = [9, 13]

export function printFinding(name: string, { status, detail, hint }: Finding): void {
  const label = paint(COLOURS[status], status.padEnd(STATUS_WIDTH), process.stdout)
  const lines = harmless(hint ? `${detail}\n${hint}` : detail).split('\n')
  process.stdout.write(
    `${label}${name.padEnd(NAME_WIDTH)}${lines.join(`\n${' '.repeat(STATUS_WIDTH + NAME_WIDTH)}`)}\n`,
  )
}
