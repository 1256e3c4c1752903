import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { remove } from '../../platform/files.js'
import type { Env } from '../../protocol/api.js'
import { OneworksError } from '../../protocol/errors.js'
import { startRefusingProxy } from '../../scripted-model/refusing-proxy.js'
import { couldNotRun, explainExit } from './launch-failure.js'

const DEADLINE_SECONDS = 20
const INITIALIZE = {
  jsonrpc: '2.0',
  id: 0,
  method: 'initialize',
  params: { protocolVersion: 1, clientCapabilities: {} },
}

/**
 * Starts a binary offline, in a scratch home, and returns its answer to ACP's `initialize`: null if it runs but
 * speaks no ACP. One that cannot run, or neither answers nor exits, is an error.
 */
export async function probe(path: string, env: Env, signal?: AbortSignal): Promise<unknown> {
  signal?.throwIfAborted()
  const home = mkdtempSync(join(tmpdir(), 'oneworks-probe-'))
  const proxy = await startRefusingProxy()
  try {
    const settings = join(home, 'global.json')
    writeFileSync(settings, JSON.stringify({ telemetryOptOut: true, autoUpdateEnabled: false }))
    const isolated = {
      ...proxy.env,
      PATH: env.PATH,
      HOME: home,
      USERPROFILE: home,
      CLINE_GLOBAL_SETTINGS_PATH: settings,
      CLINE_SESSION_BACKEND_MODE: 'local',
      CLINE_NO_AUTO_UPDATE: '1',
      E2E_TEST: 'true',
    }
    const child = spawn(path, ['--acp'], { cwd: home, env: isolated, signal, killSignal: 'SIGKILL' })
    return await handshake(child, path)
  } finally {
    await proxy.close()
    remove(home)
  }
}

async function handshake(child: ChildProcessWithoutNullStreams, path: string): Promise<unknown> {
  let stderr = ''
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-4000)
  })
  child.stdin.on('error', () => {}).write(`${JSON.stringify(INITIALIZE)}\n`)
  const exited = once(child, 'exit').catch(() => {})
  let timer: NodeJS.Timeout | undefined
  try {
    return await new Promise((resolve, reject) => {
      const silent = `${path} did not answer within ${DEADLINE_SECONDS} seconds.`
      const hint = 'Try again when the machine is less busy, and check that this is the Cline CLI.'
      timer = setTimeout(() => reject(new OneworksError('launch_failed', silent, hint)), DEADLINE_SECONDS * 1000)
      createInterface(child.stdout).on('line', (line) => {
        const reply = parseReply(line)
        if (reply?.id === INITIALIZE.id) resolve(reply.result ?? null)
      })
      child.on('error', (error) => reject(explainExit({ code: null, signal: null, error, stderr }, path)))
      child.on('close', (code, signal) => {
        if (couldNotRun({ code, signal, stderr })) reject(explainExit({ code, signal, stderr }, path))
        else resolve(null)
      })
    })
  } finally {
    clearTimeout(timer)
    for (const stream of child.stdio) stream?.destroy()
    if (child.kill('SIGKILL')) await exited
  }
}

function parseReply(line: string): { id?: unknown; result?: unknown } | null {
  try {
    return JSON.parse(line)
  } catch {
    return null
  }
}
