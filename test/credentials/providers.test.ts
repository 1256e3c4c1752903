import { join } from 'node:path'
import { describe, expect, it, vi } from 'vitest'
import { credentialHeaders } from '../../src/cline/relay/credential.js'
import { PROVIDERS } from '../../src/config/providers.js'
import { NO_PROVIDER } from '../support/fake-agent.js'
import { runCommands, sandbox } from '../support/index.js'
import { filesContaining, turn } from '../support/inspect.js'

const KEY = 'made-up-provider-key'
const LOGIN = 'made-up-login-token'
const refuse = () => ({ error: { status: 400, message: 'Heard you.' } })

function storeLogin(box, settings = {}) {
  const auth = {
    accessToken: `workos:${LOGIN}`,
    refreshToken: 'made-up-refresh',
    accountId: 'someone',
    expiresAt: Date.now() + 86_400_000,
  }
  const cline = {
    settings: { provider: 'cline', auth, ...settings },
    updatedAt: new Date().toISOString(),
    tokenSource: 'oauth',
  }
  box.write(join(box.home, 'oneworks-cline/login/providers.json'), JSON.stringify({ version: 1, providers: { cline } }))
}

/** The headers that carry anything like a credential. */
function credentialsIn({ headers, path }) {
  return Object.entries({ ...headers, path }).filter(
    ([name, value]) => /authorization|key/.test(name) || /made-up|stand-in/.test(value),
  )
}

const GOOGLE = [':streamGenerateContent', 'x-goog-api-key']
/** The path and the key's header, where they are not those of chat completions. */
const KEYED = {
  openai: ['/v1/responses', 'authorization'],
  anthropic: ['/v1/messages', 'x-api-key'],
  gemini: GOOGLE,
  vertex: GOOGLE,
  azure: ['/v1/chat/completions', 'api-key'],
  ollama: ['/api/chat', 'authorization'],
  bedrock: ['/converse-stream', 'authorization'],
}

describe('each provider, with a Cline login stored beside it', () => {
  it.each(Object.entries(PROVIDERS))(
    '%s gets its own key, the chosen model, and nothing else',
    async (provider, { keyVariables, cloudVariables }) => {
      const [path, header] = KEYED[provider] ?? ['/v1/chat/completions', 'authorization']
      const [variable] = keyVariables
      const cline = {
        provider,
        credentialEnv: [variable],
        model: 'some-model',
        ...(cloudVariables ? { authMethod: 'cline' } : {}),
      }
      const box = await sandbox({ script: refuse, cline, env: { [variable]: KEY } })
      storeLogin(box)
      expect((await turn(box, ['hello'])).error.message).toMatch(/HTTP 400/)
      const [request] = box.model.requests
      expect(request.path).toContain(path)
      expect(request.path + request.raw).toContain('some-model')
      expect(credentialsIn(request)).toEqual([[header, header === 'authorization' ? `Bearer ${KEY}` : KEY]])
      expect(filesContaining(box.root, KEY)).toEqual([])
      expect(box.proxy.attempts).toEqual([])
    },
  )

  it('an endpoint that takes no key gets no credential', async () => {
    const box = await sandbox({ cline: { credentialEnv: undefined } })
    storeLogin(box)
    expect(await turn(box, ['hello'])).toMatchObject({ code: 0 })
    expect(credentialsIn(box.model.requests[0])).toEqual([])
  })

  it('bedrock signs with AWS keys, once a method has been chosen', async () => {
    const env = { AWS_REGION: 'eu-west-1', AWS_ACCESS_KEY_ID: 'AKIAMADEUP', AWS_SECRET_ACCESS_KEY: KEY }
    const cline = { provider: 'bedrock', credentialEnv: Object.keys(env) }
    const box = await sandbox({ script: refuse, cline, env })
    storeLogin(box)
    expect(await turn(box, ['hello'])).toMatchObject({ code: 3, error: { code: 'login_required' } })
    expect(box.model.requests).toEqual([])

    for (const authMethod of ['none', 'cline']) {
      box.configure({ cline: { ...cline, authMethod } })
      await turn(box, ['hello'])
      const signature = expect.stringMatching(/^AWS4-HMAC-SHA256 Credential=AKIAMADEUP\/\d+\/eu-west-1\/bedrock/)
      expect(credentialsIn(box.model.requests.pop())).toEqual([['authorization', signature]])
    }
    expect(filesContaining(box.root, KEY)).toEqual([])
  })

  it("bedrock takes a profile, and the relay's signature is the one that Cline itself makes", async () => {
    const env = { AWS_REGION: 'eu-west-1', AWS_PROFILE: 'work', AWS_SHARED_CREDENTIALS_FILE: '' }
    const cline = {
      provider: 'bedrock',
      credentialEnv: Object.keys(env),
      authMethod: 'none',
      model: 'vendor.model-v1:0',
    }
    const box = await sandbox({ script: refuse, cline })
    env.AWS_SHARED_CREDENTIALS_FILE = join(box.userHome, 'aws-credentials')
    box.write(
      env.AWS_SHARED_CREDENTIALS_FILE,
      `[work]\naws_access_key_id = AKIAMADEUP\naws_secret_access_key = ${KEY}\n`,
    )
    storeLogin(box)
    await turn(box, ['hello 名'], { env })
    const [{ path, headers, raw }] = box.model.requests

    const now = headers['x-amz-date'].replace(/(....)(..)(..)T(..)(..)/, '$1-$2-$3T$4:$5:')
    vi.useFakeTimers({ now: new Date(now), toFake: ['Date'] })
    const keys = { accessKeyId: 'AKIAMADEUP', secretAccessKey: KEY, region: 'eu-west-1' }
    const request = {
      method: 'POST',
      url: new URL(path, box.model.url),
      body: Buffer.from(raw),
      keyHeader: 'authorization',
    }
    const ours = await credentialHeaders(keys, request).finally(vi.useRealTimers)
    expect(credentialsIn(box.model.requests[0])).toEqual([['authorization', ours.authorization]])
  })
})

describe('a stored login', () => {
  it('is used once chosen, lasts across sessions, is capped, and is gone after auth logout', async () => {
    const box = await sandbox({ cline: NO_PROVIDER })
    storeLogin(box, { baseUrl: box.model.baseUrl })
    expect(await turn(box, ['hello'])).toMatchObject({ code: 3, error: { code: 'login_required' } })

    expect(await box.run(['auth', 'login', 'cline'])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('Signed in with cline'),
    })
    expect(await box.json(['auth', 'status', '--json'])).toMatchObject({ authMethod: 'cline', signedIn: true })
    expect(await turn(box, ['hello'])).toMatchObject({ code: 0, text: 'Hello from the model.' })
    expect(box.model.requests[0].headers.authorization).toContain(LOGIN)
    box.model.script = ({ step }) => runCommands(`echo ${step}`)
    expect(await turn(box, ['--yolo', '--max-requests', '2', 'loop'])).toMatchObject({ error: { code: 'request_cap' } })
    expect(filesContaining(box.root, LOGIN)).toHaveLength(1)

    await box.run(['auth', 'logout'])
    expect(filesContaining(box.root, LOGIN)).toEqual([])
    expect(await box.json(['list', '--running', '--json'])).toEqual([])
    box.configure({ cline: { ...NO_PROVIDER, authMethod: 'cline' } })
    expect(await turn(box, ['hello'])).toMatchObject({ code: 3, error: { code: 'login_required' } })
  })
})
