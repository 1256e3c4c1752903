import { setTimeout as sleep } from 'node:timers/promises'
import { BIN } from '../test/support/cline-cache.js'
import { createSandbox } from '../test/support/sandbox.js'
import { command } from './harness.js'

export type Box = Awaited<ReturnType<typeof createSandbox>>

/** What the scripted model of a sandbox says unless told otherwise. */
export const ANSWER = 'Hello from the model.'

/** As a user has it; sandboxes turn the spare off. */
export const WITH_SPARE = { config: { sessions: { spare: true } } }

export async function withBox(options: Parameters<typeof createSandbox>[0], work: (box: Box) => Promise<void>) {
  const box = await createSandbox(options)
  try {
    await work(box)
  } finally {
    await box.close()
  }
}

/** Times `oneworks` as a whole command. */
export function oneworks(box: Box, args: string[], expect?: string, nodeFlags: string[] = []) {
  return command([process.execPath, ...nodeFlags, BIN, ...args], { cwd: box.project, env: box.env, expect })
}

/** Waits until a spare Cline is ready, so that its start competes with no measured command. */
export async function spareReady(box: Box): Promise<void> {
  const deadline = Date.now() + 60_000
  while ((await box.api.serverStatus({})).spares < 1) {
    if (Date.now() > deadline) throw new Error('No spare Cline process became ready.')
    await sleep(50)
  }
}
