import { once } from 'node:events'
import { statSync } from 'node:fs'
import { createServer } from 'node:net'
import { describe, expect, it } from 'vitest'
import { NO_PROVIDER } from '../support/fake-agent.js'
import { sandbox } from '../support/index.js'
import { eventsOf, filesContaining, inBackground, turn } from '../support/inspect.js'
import { DEVICE_CODE, startIdentityServer, TOKEN } from './identity-server.js'

/** Where Cline waits for the browser to come back from OpenAI. It cannot be moved. */
const CALLBACK_PORT = 1455

async function isFree(port: number) {
  const server = createServer().listen(port, '127.0.0.1')
  const free = await once(server, 'listening').then(Boolean, () => false)
  await new Promise((closed) => server.close(closed))
  return free
}

/** Sends a first prompt with nothing set up, and chooses a method when asked. Returns once there is a link. */
async function firstUse(methodId: string) {
  const identity = await startIdentityServer()
  const box = await sandbox({ cline: NO_PROVIDER, env: identity.env })
  const session = await inBackground(box, 'hello')
  await expect.poll(() => eventsOf(box, session, 'request.opened')).toHaveLength(1)
  const [{ requestId }] = await eventsOf(box, session, 'request.opened')
  await box.api.answerRequest({ session, requestId, answer: { methodId } })
  const shown = async () => (await eventsOf(box, session, 'sign-in')).at(-1)
  await expect.poll(shown).toMatchObject({ url: expect.any(String) })

  /** The first prompt is answered, and a later one needs no new sign-in. */
  const expectSignedIn = async () => {
    await expect.poll(() => eventsOf(box, session, 'turn.ended')).toMatchObject([{ status: 'completed' }])
    await box.api.updateSession({ session, effort: 'high' })
    await box.run(['server', 'stop'])
    expect(await turn(box, ['--resume', session, 'again'])).toMatchObject({
      code: 0,
      text: 'Signed in.',
    })
    expect(filesContaining(box.root, TOKEN).map((file) => statSync(file).mode & 0o777)).toEqual([0o600])
    expect(JSON.stringify(identity.heard.map(({ tools }) => tools))).not.toMatch(/"(web_search|image_generation)"/)
  }
  return { identity, link: await shown(), expectSignedIn }
}

describe('the first sign-in, with real Cline', () => {
  it("runs to its end with Cline's device code", async () => {
    const { identity, link, expectSignedIn } = await firstUse('cline')
    expect([link, identity.heard]).toMatchObject([{ url: 'https://login.invalid/device', code: DEVICE_CODE }, []])
    identity.confirmed = true
    await expectSignedIn()
    expect(identity.heard.map((body) => body.reasoning_effort)).toEqual(['medium', 'high'])
  })

  it('runs to its end with a ChatGPT subscription', async ({ skip }) => {
    skip(!(await isFree(CALLBACK_PORT)), `Port ${CALLBACK_PORT} is in use.`)
    const { identity, link, expectSignedIn } = await firstUse('openai-codex')
    const asked = new URL(link.url).searchParams
    identity.challenge = asked.get('code_challenge')
    await fetch(`http://127.0.0.1:${CALLBACK_PORT}/auth/callback?code=made-up&state=${asked.get('state')}`)
    await expectSignedIn()
    expect(identity.heard.map(({ reasoning }) => reasoning.effort)).toEqual(['medium', 'high'])
  })
})
