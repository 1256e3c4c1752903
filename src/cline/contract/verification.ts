import { abortable, withDeadline } from '../../platform/abort.js'
import type { Env } from '../../protocol/api.js'
import { OneworksError, toProblem } from '../../protocol/errors.js'
import type { Binary } from '../binary/binary.js'
import { reportedVersion } from '../binary/gate.js'
import { CHECKS, type Check } from './checks.js'
import { Rig } from './rig.js'

export type Outcome = { name: string; status: 'ok' | 'failed' | 'skipped'; detail: string; hint?: string }
export type Verification = { passed: boolean; version: string | null; checks: Outcome[] }
type Options = { env: Env; onOutcome?: (outcome: Outcome) => void; signal?: AbortSignal }

const CHECK_SECONDS = 60

/** Runs every check on a binary. Only a failed handshake keeps the others from running. */
export async function runChecks(binary: Binary, options: Options): Promise<Verification> {
  const { env, onOutcome, signal = new AbortController().signal } = options
  const rig = await Rig.open(binary, env)
  const checks: Outcome[] = []
  try {
    const handshake = (await rig.latest()).handshake.catch(() => null)
    const version = reportedVersion(await abortable(handshake, signal))
    for (const [name, check] of Object.entries(CHECKS)) {
      const outcome: Outcome =
        checks[0]?.status === 'failed'
          ? { name, status: 'skipped', detail: 'The handshake has to pass first.' }
          : await abortable(attempt(name, check, rig), signal)
      checks.push(outcome)
      onOutcome?.(outcome)
    }
    return { passed: checks.every(({ status }) => status === 'ok'), version, checks }
  } catch (error) {
    throw signal.aborted ? new OneworksError('cancelled', 'The verification was cancelled.') : error
  } finally {
    await rig.close()
  }
}

async function attempt(name: string, check: Check, rig: Rig): Promise<Outcome> {
  const late = (): Error => new Error(`It did not finish within ${CHECK_SECONDS} seconds.`)
  try {
    return { name, status: 'ok', detail: await withDeadline(check(rig), CHECK_SECONDS * 1000, late) }
  } catch (error) {
    // The process may be stuck in a turn, and must not fail the next check as well.
    await rig.reset()
    const { code, message, hint } = toProblem(error)
    return { name, status: 'failed', detail: message, hint: code.startsWith('launch_') ? hint : undefined }
  }
}
