import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { startScriptedModel } from '../../src/scripted-model/model.js'
import { NO_PROVIDER, useFakeAgent } from '../support/fake-agent.js'
import { runCommands, sandbox } from '../support/index.js'
import { eventsOf, inBackground, turn } from '../support/inspect.js'
import { createSandbox } from '../support/sandbox.js'

describe('a turn that goes wrong', () => {
  it("gives the provider's words and status, and the session stays usable", async () => {
    const box = await sandbox({ script: () => ({ error: { status: 401, message: 'That key is revoked.' } }) })
    expect(await turn(box, ['hello'])).toMatchObject({
      code: 1,
      status: 'failed',
      usage: null,
      error: { code: 'provider_auth', message: expect.stringMatching(/HTTP 401.*That key is revoked/) },
    })

    const gone = await startScriptedModel(() => ({}))
    await gone.close()
    box.configure({ cline: { baseUrl: gone.baseUrl } })
    expect(await turn(box, ['--resume', 'hello again'])).toMatchObject({
      code: 1,
      error: { code: 'provider_unreachable', message: expect.stringContaining(gone.url) },
    })

    box.configure({})
    box.model.script = () => ({ text: 'Back.' })
    expect(await turn(box, ['--resume', 'and again'])).toMatchObject({ code: 0, text: 'Back.' })
  })

  it('says that it is rate limited while it retries', async () => {
    const limited = { error: { status: 429, message: 'Slow down.', headers: { 'retry-after-ms': '10' } } }
    const box = await sandbox({ script: () => (box.model.requests.length === 1 ? limited : { text: 'Through.' }) })
    expect(await turn(box, ['hello'])).toMatchObject({
      code: 0,
      text: 'Through.',
      stderr: expect.stringMatching(/Rate limited.*Retrying/),
    })
  })

  it('ends a runaway turn at the request cap, a slow one at its timeout, and a silent one at the limit', async () => {
    const box = await sandbox({ script: ({ step }) => runCommands(`echo ${step}`) })
    expect(await turn(box, ['--yolo', '--max-requests', '3', 'go on'])).toMatchObject({
      code: 1,
      error: { code: 'request_cap' },
    })
    expect(box.model.requests).toHaveLength(3)

    box.model.script = () => ({ text: 'Half', hang: true })
    const late = await turn(box, ['--resume', '--yolo', '--timeout', '2', 'hang'])
    expect(late).toMatchObject({ code: 1, status: 'failed', error: { code: 'timeout' } })
    box.configure({ config: { sessions: { silenceSeconds: 1 } } })
    expect(await turn(box, ['--resume', '--yolo', 'hang'])).toMatchObject({ code: 1, error: { code: 'cline_silent' } })
  })

  it('starts nothing without its key, with a broken config, or with wrong flags', async () => {
    const box = await sandbox()
    const refused = { code: 2, status: 'failed', sessionId: null }
    expect(await turn(box, ['hello'], { env: { OPENAI_API_KEY: undefined } })).toMatchObject({
      ...refused,
      error: { code: 'credential_missing', message: expect.stringContaining('OPENAI_API_KEY') },
    })
    expect(await turn(box, ['--permission-mode', 'wild', 'hello'])).toMatchObject({
      ...refused,
      error: { code: 'usage' },
    })
    expect(await turn(box, [])).toMatchObject({ ...refused, error: { code: 'usage' } })
    expect(await turn(box, ['hello', '--resume', 'nope'])).toMatchObject({
      ...refused,
      error: { code: 'session_not_found' },
    })
    expect(await turn(box, [], { input: 'x'.repeat(9 << 20) })).toMatchObject({
      ...refused,
      error: { code: 'limit_exceeded' },
    })
    box.write('.oo.config.yaml', 'permissions:\n  deny: [oops\n')
    expect(await turn(box, ['hello'])).toMatchObject({ ...refused, error: { code: 'config_invalid' } })
    expect(await box.json(['list', '--json'])).toEqual([])
    expect(box.model.requests).toEqual([])
  })

  it('keeps the native id when its data is missing, starts no blank conversation, and can fork from the transcript', async () => {
    const box = await sandbox()
    const { sessionId } = await turn(box, ['The password is swordfish'])
    const { nativeSessionId } = await box.api.stopSession({ session: sessionId })
    rmSync(join(box.home, 'oneworks-cline', 'projects'), { recursive: true })

    expect(await turn(box, ['--resume', 'what is it?'])).toMatchObject({
      code: 1,
      error: { code: 'native_data_missing' },
    })
    expect(box.model.requests).toHaveLength(1)
    expect(await box.api.getSession({ session: sessionId })).toMatchObject({ nativeSessionId })

    expect(await turn(box, ['--fork', 'what is it?'])).toMatchObject({ code: 0 })
    expect(box.model.requests.at(-1)?.raw).toContain('swordfish')
  })
})

describe('what only a fake agent does', () => {
  it('fails an empty turn without guessing a cause', async () => {
    const box = await sandbox()
    useFakeAgent(box, { empty: true })
    expect(await turn(box, ['hello'])).toMatchObject({
      code: 1,
      error: { code: 'empty_turn', message: 'Cline ended the turn with no text and no tool call.' },
    })
  })

  it('never reports context occupancy as usage', async () => {
    const box = await sandbox()
    useFakeAgent(box, {
      updates: [{ sessionUpdate: 'usage_update', used: 5000, size: 9000 }, { sessionUpdate: 'from_the_future' }],
    })
    const result = await turn(box, ['hello'])
    expect(result).toMatchObject({ code: 0, usage: null })
    expect(await eventsOf(box, result.sessionId, 'notice')).toMatchObject([
      { code: 'usage_update_ignored', level: 'info' },
    ])
  })

  it('selects only allow_once, and visibly cancels a request without it', async () => {
    const box = await sandbox()
    useFakeAgent(box, { options: ['allow_always', 'allow_once', 'reject_once'] })
    expect(JSON.parse((await turn(box, ['--yolo', 'go'])).text)).toEqual({
      outcome: 'selected',
      optionId: 'allow_once',
    })
    useFakeAgent(box, { options: ['allow_always', 'reject_always'] })
    const { text, stderr } = await turn(box, ['--yolo', 'go'])
    expect(JSON.parse(text)).toEqual({ outcome: 'cancelled' })
    expect(stderr).toContain('request was cancelled')
  })

  it('sends no prompt when the session reports another provider', async () => {
    const box = await sandbox()
    const agent = useFakeAgent(box, { provider: 'cline' })
    expect(await turn(box, ['hello'])).toMatchObject({ code: 1, error: { code: 'provider_mismatch' } })
    expect(agent.calls()).toEqual(['session/new'])
  })

  it('ends a Cline that writes an endless line, or ignores a cancel', async () => {
    const box = await sandbox()
    useFakeAgent(box, { lineBytes: 65 << 20 })
    expect(await turn(box, ['hello'])).toMatchObject({
      status: 'interrupted',
      error: { message: expect.stringContaining('64 MiB') },
    })
    useFakeAgent(box, { deaf: true })
    const { sessionId, error } = await turn(box, ['--timeout', '1', 'hello'])
    expect(error.code).toBe('timeout')
    await expect.poll(() => box.api.getSession({ session: sessionId })).toMatchObject({ status: 'dormant', pid: null })
  })

  it.concurrent('gives a control call 20 seconds', async ({ expect, onTestFinished }) => {
    const box = await createSandbox()
    onTestFinished(box.close)
    useFakeAgent(box, { ignores: 'session/new' })
    expect((await turn(box, ['hello'])).error).toMatchObject({
      code: 'cline_timeout',
      message: expect.stringContaining('20 s'),
    })
  })

  it.concurrent('gives a sign-in longer than that', async ({ expect, onTestFinished }) => {
    const box = await createSandbox()
    onTestFinished(box.close)
    useFakeAgent(box, { signIn: 21_000 }, { ...NO_PROVIDER, authMethod: 'cline' })
    const session = await inBackground(box, 'hello')
    await expect
      .poll(() => eventsOf(box, session, 'turn.ended'), { timeout: 60_000, interval: 500 })
      .toMatchObject([{ status: 'completed' }])
  })
})
