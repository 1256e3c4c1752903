import { join } from 'node:path'
import { readJson, remove, writeAtomically } from '../../platform/files.js'
import type { Layout } from '../../platform/paths.js'
import type { Env } from '../../protocol/api.js'
import { OneworksError } from '../../protocol/errors.js'
import type { Binary } from './binary.js'
import { acceptedList, isAccepted } from './versions.js'

type Handshake = {
  protocolVersion?: unknown
  agentInfo?: { name?: unknown; version?: unknown } | null
  agentCapabilities?: { loadSession?: unknown } | null
} | null

/** Why a binary may not hold persistent sessions, given its answer to `initialize`; null if it may. */
export function gateProblem(binary: Binary, initialize: unknown, layout: Layout): string | null {
  const problem = handshakeProblem(initialize)
  if (problem) return problem
  const version = reportedVersion(initialize)
  if (version && isAccepted(version)) return null
  // The version is compared too: a shim stays the same file while the Cline behind it changes.
  if (readJson<{ version: unknown }>(verdictFile(layout, binary, 'pass'))?.version === version) return null
  const name = version ? `Cline ${version}` : 'A Cline that names no version'
  return `${name} is not one of the accepted versions (${acceptedList()}), and this binary has not passed verification.`
}

/** The part of the gate that no verification can waive. */
export function handshakeProblem(initialize: unknown): string | null {
  const handshake = initialize as Handshake
  const shown = (value: unknown): string => JSON.stringify(value ?? null).slice(0, 80)
  if (!handshake) return 'This binary does not speak ACP.'
  if (handshake.protocolVersion !== 1)
    return `This binary speaks ACP version ${shown(handshake.protocolVersion)}, not 1.`
  if (handshake.agentInfo?.name !== 'cline') {
    return `This binary calls itself ${shown(handshake.agentInfo?.name)}, not "cline".`
  }
  return handshake.agentCapabilities?.loadSession === true ? null : 'This binary cannot load a session.'
}

export function reportedVersion(initialize: unknown): string | null {
  const version = (initialize as Handshake)?.agentInfo?.version
  return typeof version === 'string' ? version.slice(0, 80) : null
}

/** A managed binary that fails the gate is an error, never a weaker session. */
export function gateError(reason: string): OneworksError {
  return new OneworksError(
    'gate_failed',
    reason,
    'Test it with `oneworks adapter verify cline` (add @version for one given with -A), or choose an accepted version.',
  )
}

/** Why a `system` or `path` binary is fresh-only; null if it passes the gate. */
export async function freshOnlyReason(binary: Binary, layout: Layout, env: Env): Promise<string | null> {
  return gateProblem(binary, await handshakeOf(binary, layout, env), layout)
}

/** A binary's answer to `initialize`. Each binary is started for this once. */
export async function handshakeOf(binary: Binary, layout: Layout, env: Env): Promise<unknown> {
  const cached = readJson<{ initialize: unknown }>(verdictFile(layout, binary, 'handshake'))
  if (cached) return cached.initialize
  const initialize = await (await import('./probe.js')).probe(binary, env)
  recordHandshake(binary, layout, initialize)
  return initialize
}

export function recordHandshake(binary: Binary, layout: Layout, initialize: unknown): void {
  writeAtomically(verdictFile(layout, binary, 'handshake'), JSON.stringify({ initialize }))
}

/** Keeps the outcome of `adapter verify`. A failure takes back an earlier pass. */
export function recordVerdict(binary: Binary, layout: Layout, passed: { version: string | null } | null): void {
  remove(verdictFile(layout, binary, 'handshake'))
  if (passed) writeAtomically(verdictFile(layout, binary, 'pass'), JSON.stringify(passed))
  else remove(verdictFile(layout, binary, 'pass'))
}

function verdictFile(layout: Layout, binary: Binary, kind: 'handshake' | 'pass'): string {
  return join(layout.verdicts, `${binary.fingerprint}.${kind}.json`)
}
