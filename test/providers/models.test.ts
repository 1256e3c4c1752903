import { createServer } from 'node:http'
import { describe, expect, it, onTestFinished } from 'vitest'
import { binaryAt } from '../../src/cline/binary/binary.js'
import { routeFor } from '../../src/cline/launch/route.js'
import { listModels, lookUpModel, priced } from '../../src/cline/models/index.js'
import { PROVIDERS } from '../../src/config/providers.js'
import { listen } from '../../src/platform/loopback.js'
import { clineBinary } from '../support/cline-cache.js'
import { startMockProvider } from './mocks/server.js'
import { routeTo } from './relayed-cline.js'

const cline = { binary: binaryAt(clineBinary(), 'managed') }

async function listing(provider, models, window = 50_000) {
  const mock = await startMockProvider(provider, { models, window })
  onTestFinished(mock.close)
  return { mock, route: routeTo(provider, mock.baseUrl) }
}

describe("a provider's models", () => {
  it.each(['anthropic', 'gemini', 'openrouter', 'ollama'])('come from %s with their windows', async (provider) => {
    const { mock, route } = await listing(provider, ['alpha-large', 'beta-small'])
    const found = await listModels(route, {}, cline)
    expect(found.map(({ id, window }) => `${id.replace(':latest', '')} ${window}`)).toEqual([
      'alpha-large 50000',
      'beta-small 50000',
    ])
    expect(await lookUpModel(route, 'alpha-large', {}, cline)).toEqual({ window: 50_000, prices: null })
    const asked = mock.listings
    await lookUpModel(route, 'alpha-large', {}, cline)
    expect(mock.listings).toBe(asked)

    await expect(lookUpModel(route, 'alpha-lrage', {}, cline)).rejects.toMatchObject({
      code: 'model_unknown',
      hint: expect.stringContaining('Did you mean alpha-large?'),
    })
    mock.models.push('alpha-lrage')
    expect(await lookUpModel(route, 'alpha-lrage', {}, cline)).toMatchObject({ window: 50_000 })
  })

  it('refuse no alias, and no id where the list may be incomplete or is not to be had', async () => {
    for (const [provider, listed, id] of [
      ['anthropic', 'claude-new-7-20300101', 'claude-new-7'],
      ['openrouter', 'vendor/model', 'vendor/model:nitro'],
      ['openrouter', 'vendor/model', '@preset/mine'],
      ['openai-compatible', 'model-1', 'model-2'],
      ['openai', undefined, 'anything'],
    ]) {
      const { route } = await listing(provider, listed && [listed, 'other'])
      await expect(lookUpModel(route, id, {}, cline)).resolves.toMatchObject({ prices: null })
    }
  })

  it("fall back on Cline's catalog, which needs no answer from the provider", async () => {
    const silent = await listen(createServer())
    onTestFinished(silent.close)
    const { window, prices } = await lookUpModel(routeTo('anthropic', silent.url), 'claude-haiku-4-5', {}, cline)
    expect([window, prices]).toEqual([200_000, { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 1.25 }])
    const usage = { inputTokens: 3e6, cacheReadTokens: 1e6, cacheWriteTokens: 1e6, outputTokens: 1e6, costUsd: null }
    expect([priced(usage, prices), priced(usage, null), priced({ ...usage, costUsd: 2 }, prices)]).toMatchObject([
      { costUsd: expect.closeTo(7.35) },
      { costUsd: null },
      { costUsd: 2 },
    ])

    const { mock } = await listing('openai-compatible', undefined)
    for (const [provider, { anyModel, catalog }] of Object.entries(PROVIDERS)) {
      const models = await listModels(routeTo(provider, `${mock.url}/none`), {}, cline).catch((error) => error.code)
      // The mock takes its key only as a bearer token.
      if (/anthropic|gemini/.test(provider)) expect(models).toBe('provider_auth')
      else
        expect([provider, models.some(({ window }) => window > 8000)]).toEqual([
          provider,
          !anyModel || Boolean(catalog),
        ])
    }
    for (const signIn of ['cline', 'cline-pass', 'openai-codex']) {
      expect((await listModels({ via: 'login' }, {}, { ...cline, signIn }))[0].window).toBeGreaterThan(8000)
    }
    expect(
      await listModels({ via: 'login' }, {}, { binary: binaryAt('package.json', 'path'), signIn: 'cline' }),
    ).toEqual([])
  })
})

describe("a provider's address", () => {
  it.each([
    ['anthropic', 'https://gateway.invalid', 'https://gateway.invalid/v1'],
    ['anthropic', 'https://gateway.invalid/v1/team/anthropic/', 'https://gateway.invalid/v1/team/anthropic/v1'],
    ['anthropic', 'https://gateway.invalid/v1', 'https://gateway.invalid/v1'],
    ['gemini', 'https://gateway.invalid', 'https://gateway.invalid/v1beta'],
    ['azure', 'https://mine.invalid/', 'https://mine.invalid/openai/v1'],
    ['openai-compatible', 'https://gateway.invalid', 'https://gateway.invalid/'],
  ])('for %s is taken as its SDK takes %s', (provider, given, used) => {
    expect(routeTo(provider, given).baseUrl).toBe(used)
  })

  it('and its model must be given where there is no default', async () => {
    const azure = { provider: 'azure', credentialEnv: ['AZURE_API_KEY'] }
    expect(() => routeFor(azure, { AZURE_API_KEY: 'made-up' })).toThrow('no address')
    await expect(lookUpModel(routeTo('azure', 'https://mine.invalid'), undefined, {}, cline)).rejects.toThrow(
      'no default model',
    )
  })
})
