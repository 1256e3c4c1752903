import { mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Settings } from '../../config/settings.js'
import { checkSandbox } from '../../exec/sandbox/index.js'
import { remove } from '../../platform/files.js'
import { layoutOf } from '../../platform/paths.js'
import type { Env } from '../../protocol/api.js'
import { type Finding, ok, skipped, warning } from '../finding.js'

/** Proved afresh in a temporary folder: yesterday's proof may not hold today, and doctor leaves the home alone. */
export async function proveSandbox({ sandbox }: Settings, env: Env): Promise<Finding> {
  if (!sandbox.enabled) return skipped('sandbox.enabled is false, so every command that no rule allows asks.')
  const scratch = mkdtempSync(join(tmpdir(), 'oneworks-doctor-'))
  try {
    const state = await checkSandbox(layoutOf(scratch), env)
    const detail = state.detail.replace(/\.?$/, '.')
    return state.working ? ok(detail) : warning(`${detail} Until that is mended, commands ask.`, state.remedy)
  } finally {
    remove(scratch)
  }
}
