import { describe, expect, it } from 'vitest'
import { NO_PROVIDER, useFakeAgent } from '../support/fake-agent.js'
import { sandbox } from '../support/index.js'
import { eventsOf, inBackground, isAlive, statusOf, turn } from '../support/inspect.js'

describe('signing in', () => {
  it('waits for a choice among the advertised methods, and remembers it', async () => {
    const box = await sandbox()
    const agent = useFakeAgent(box, { methods: ['cline', 'openai-codex', 'unheard-of'] }, NO_PROVIDER)
    const session = await inBackground(box, 'hello')
    await expect.poll(() => statusOf(box, session)).toBe('waiting')
    const [{ requestId, request }] = await eventsOf(box, session, 'request.opened')
    expect(request.methods.map(({ id }) => id)).toEqual(['cline', 'openai-codex'])
    expect(agent.calls()).toEqual([])

    await expect(box.api.answerRequest({ session, requestId, answer: { methodId: 'cline-pass' } })).rejects.toThrow(
      'cline, openai-codex',
    )
    await box.api.answerRequest({ session, requestId, answer: { methodId: 'openai-codex' } })
    await expect.poll(() => statusOf(box, session)).toBe('idle')
    await box.run(['server', 'stop'])
    expect(await turn(box, ['--resume', 'go on'])).toMatchObject({ code: 0 })
    const opening = ['session/new', 'session/load'].flatMap((open) => [
      'authenticate openai-codex',
      open,
      'session/prompt',
    ])
    expect(agent.calls()).toEqual(opening)
  })

  it('opens no session with a method that is not advertised, or with none verified', async () => {
    const box = await sandbox({ env: { AWS_REGION: 'us-east-1' } })
    for (const [methods, cline] of [
      [['cline'], { ...NO_PROVIDER, authMethod: 'cline-pass' }],
      [[], { provider: 'bedrock', credentialEnv: ['AWS_REGION'], authMethod: 'none' }],
    ]) {
      const agent = useFakeAgent(box, { methods }, cline)
      expect(await turn(box, ['hello'])).toMatchObject({ code: 1, error: { code: 'auth_method_unavailable' } })
      expect(agent.calls()).toEqual([])
    }
  })

  it('says what to check when a proxy refuses the real Cline', async () => {
    const box = await sandbox({ cline: NO_PROVIDER })
    const { code, stderr } = await box.run(['auth', 'login', 'cline'])
    expect([code, box.proxy.attempts]).toEqual([1, ['api.workos.com:443']])
    expect(stderr).toMatch(/failed: the request was refused.*api\.workos\.com.*HTTPS_PROXY/s)
  })

  it('shows the link and code, and settles once under stop, kill and exit in any order', async () => {
    const box = await sandbox()
    useFakeAgent(box, { signIn: 'never' }, { ...NO_PROVIDER, authMethod: 'cline' })
    const actions = {
      stop: ({ id }) => box.api.stopSession({ session: id }),
      kill: ({ id }) => box.api.killSession({ session: id }),
      exit: async ({ pid }) => isAlive(pid) && process.kill(pid, 'SIGKILL'),
    }
    for (const order of ['stop', 'kill', 'exit', 'stop kill', 'kill stop', 'exit stop kill', 'exit kill stop']) {
      const id = await inBackground(box, 'hello')
      await expect
        .poll(async () => (await eventsOf(box, id, 'sign-in')).at(-1))
        .toMatchObject({ url: 'https://login.example/device', code: 'WXYZ-1234' })
      const session = await box.api.getSession({ session: id })
      expect(session.status).toBe('authenticating')
      await Promise.all(order.split(' ').map((name) => actions[name](session)))
      await expect.poll(() => statusOf(box, id)).toBe('dormant')
      expect((await eventsOf(box, id, 'sign-in')).filter(({ state }) => state !== 'waiting')).toHaveLength(1)
      expect(await eventsOf(box, id, 'turn.ended')).toHaveLength(1)
      expect(isAlive(session.pid)).toBe(false)
    }
  })
})
