import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { listModels, lookUpModel } from '../../src/cline/models/index.js'
import { isMissing, startLlamaServer, startOllama, TINY, toolCallText } from './model-servers.js'
import { relayedCline, routeTo } from './relayed-cline.js'

const NO_CATALOG = { binary: undefined }

describe.skipIf(isMissing('llama-server'))('real llama-server, with real Cline', () => {
  it('states its window, streams a tool call, counts tokens, and says when it is full', async () => {
    const window = 16_384
    const baseUrl = await startLlamaServer({
      window,
      reply: toolCallText('read_files', { files: [{ path: 'a.txt' }] }),
    })
    const route = routeTo('openai-compatible', baseUrl)
    expect(await listModels(route, {}, NO_CATALOG)).toEqual([{ id: TINY, name: TINY, window }])
    expect(await lookUpModel(route, 'any-name', {}, NO_CATALOG)).toEqual({ window, prices: null })

    const cline = await relayedCline('openai-compatible', baseUrl, TINY)
    writeFileSync(join(cline.project, 'a.txt'), 'text\n'.repeat(200))
    const { toolCalls, usages, failures } = await cline.prompt('Read it until you are full.', { effort: 'low' })
    expect(toolCalls[0]).toBe('read_files')
    expect(usages[1].inputTokens).toBeGreaterThan(usages[0].inputTokens + 1000)
    expect(usages[1].cacheReadTokens).toBeGreaterThan(10_000)
    expect(failures).toMatchObject([{ code: 'context_overflow', window }])
  })
})

describe.skipIf(isMissing('ollama'))('real Ollama, with real Cline', () => {
  it("uses the model's whole window, drops nothing unseen, and has a mistyped id caught", async () => {
    const window = 40_960
    const baseUrl = await startOllama({ window })
    const route = routeTo('ollama', baseUrl)
    expect(await listModels(route, {}, NO_CATALOG)).toMatchObject([{ id: `${TINY}:latest`, window }])
    expect(await lookUpModel(route, TINY, {}, NO_CATALOG)).toEqual({ window, prices: null })
    await expect(lookUpModel(route, 'tiyn', {}, NO_CATALOG)).rejects.toMatchObject({
      code: 'model_unknown',
      hint: expect.stringContaining(`Did you mean ${TINY}`),
    })

    const cline = await relayedCline('ollama', baseUrl, TINY)
    expect(await cline.prompt('Hello.', { window, effort: 'none' })).toMatchObject({
      text: 'Ready.',
      usages: [{ inputTokens: expect.toSatisfy((tokens) => tokens > 4000) }],
    })
    expect(await (await fetch(`${baseUrl}/api/ps`)).json()).toMatchObject({ models: [{ context_length: window }] })
    expect(await cline.prompt('c'.repeat(window - 4000), { window })).toMatchObject({
      text: '',
      failures: [{ code: 'context_overflow' }],
    })
  })
})
