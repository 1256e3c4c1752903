import { mkdirSync, mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { connectApi } from '../../client/connection.js'
import { forgetTrust } from '../../config/agreements.js'
import { editConfig } from '../../config/edit.js'
import type { AdapterConfig } from '../../config/schema.js'
import { remove } from '../../platform/files.js'
import type { Env } from '../../protocol/api.js'
import { OneworksError } from '../../protocol/errors.js'

/**
 * Runs one short turn with these settings, and throws what went wrong. It uses a scratch project, so that the
 * user's config stays as it was and nothing of the current project is read or run.
 */
export async function tryConnection(adapter: AdapterConfig, env: Env, onNotice: (text: string) => void): Promise<void> {
  const cwd = mkdtempSync(join(tmpdir(), 'oneworks-init-'))
  mkdirSync(join(cwd, '.oo'))
  const api = connectApi(env)
  const interrupt = new AbortController()
  const onInterrupt = (): void => interrupt.abort()
  process.once('SIGINT', onInterrupt)
  let session: string | undefined
  try {
    editConfig(cwd, env, 'project', [
      { path: ['adapters', 'cline'], value: adapter },
      { path: ['sessions', 'spare'], value: false },
    ])
    session = (await api.openSession({ cwd, permissionMode: 'plan', maxRequests: 5 })).id
    const prompt = { session, text: 'Reply with the word OK. Use no tools.', unattended: true }
    for await (const event of api.runTurn(prompt, interrupt.signal)) {
      if (event.type === 'notice') onNotice(event.text)
      if (event.type !== 'turn.ended') continue
      if (event.status === 'completed') return
      throw OneworksError.from(event.error ?? { code: event.status, message: `The turn was ${event.status}.` })
    }
    throw cancelled()
  } finally {
    process.off('SIGINT', onInterrupt)
    if (session) await api.removeSession({ session })
    forgetTrust(cwd, env)
    remove(cwd)
  }
}

export function cancelled(): OneworksError {
  return new OneworksError('cancelled', 'Set-up was cancelled. No config was written.')
}
