import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished } from 'vitest'
import { deferred } from '../support/deferred.js'
import { startMockProvider } from './mocks/server.js'
import { BILLED } from './mocks/wire.js'
import { expectOnlyAppended } from './prefixes.js'
import { relayedCline } from './relayed-cline.js'

/** For each format: a model, the provider tools that it has, and how it is asked for a high effort. */
const FORMATS = [
  [
    'anthropic',
    'claude-sonnet-5-5',
    ['web_search'],
    { thinking: { type: 'adaptive' }, output_config: { effort: 'high' } },
  ],
  [
    'bedrock',
    'us.anthropic.claude-haiku-4-5-20251001-v1:0',
    [],
    { thinking: { type: 'enabled', budget_tokens: expect.any(Number) } },
  ],
  ['openai', 'gpt-5.4', ['web_search'], { effort: 'high' }],
  ['vertex', 'gemini-3.1-pro-preview', ['googleSearch'], { thinkingLevel: 'high' }],
  ['openrouter', 'anthropic/claude-sonnet-5', [], { reasoning: { effort: 'high' } }],
  ['ollama', 'thinker', [], 'high'],
]

async function start(provider, model) {
  const mock = await startMockProvider(provider)
  onTestFinished(mock.close)
  const cline = await relayedCline(provider, mock.baseUrl, model)
  writeFileSync(join(cline.project, 'a.txt'), 'The first file.\n')
  const read = { name: 'read_files', input: { files: [{ path: join(cline.project, 'a.txt') }] } }
  /** Answers the next requests with these replies in order, then with "Done." */
  const play = (prompt, replies, settings?) => {
    const left = [...replies]
    mock.script = () => left.shift() ?? { text: 'Done.' }
    return cline.prompt(prompt, settings)
  }
  return { mock, cline, read, play }
}

describe.each(FORMATS)('%s, with real Cline', (provider, model, searchTools, highEffort) => {
  it('only ever appends, asks for an effort, offers only allowed tools, and gets over each way of failing', async () => {
    const started = await start(provider, model)
    await sendsReasoningBack(started)
    await started.cline.newSession()
    started.mock.requests.length = 0
    await asksAndRecovers(started)
  })

  /** Across turns, processes and dates. */
  async function sendsReasoningBack({ mock, cline, read, play }) {
    const first = await play('Read it.', [
      { reasoning: 'I should read the file.', text: ['Reading ', 'it 名.'], tools: [read] },
      { reasoning: 'Once more, twice.', tools: [read, read] },
      { reasoning: 'That is all.', text: 'It is the first.' },
    ])
    expect(first).toMatchObject({ error: undefined, text: 'Reading it 名.It is the first.', failures: [], retries: [] })
    expect(mock.requests[2].toolResults).toEqual(Array(3).fill(expect.stringContaining('The first file.')))
    expect(mock.requests[0]).toMatchObject({ model, effort: undefined, providerTools: [] })
    const outputTokens = BILLED.reasoning + BILLED.visible
    const costUsd = provider === 'openrouter' ? 0.25 : null
    expect(first.usages).toMatchObject(Array(3).fill({ outputTokens, costUsd }))
    for (const { inputTokens, context } of first.usages)
      expect([inputTokens > 1000, context]).toEqual([true, inputTokens + outputTokens])

    await play('And now?', [{ reasoning: 'Again.', tools: [read] }])
    // It never has the date of the zone that the first process is in.
    await cline.restart({ TZ: 'Pacific/Kiritimati' })
    const [resumed] = (await play('And after a resume?', [{ reasoning: 'Still.', tools: [read] }])).usages
    if (/anthropic|bedrock/.test(provider)) expect(resumed.cacheReadTokens / resumed.inputTokens).toBeGreaterThan(0.95)
    expect([mock.requests.length, mock.rejections, cline.proxy.attempts]).toEqual([7, [], []])
    expectOnlyAppended(mock.requests)
  }

  async function asksAndRecovers({ mock, cline, read, play }) {
    expect(await play('Think.', [{ text: 'Thought.', uncounted: true }], { effort: 'high' })).toMatchObject({
      text: 'Thought.',
      usages: [null],
    })
    expect(mock.requests.at(-1).effort).toEqual(highEffort)
    expect(await play('Do not think.', [], { effort: 'none' })).toMatchObject({
      text: 'Done.',
      failures: [],
      retries: [],
    })
    expect(mock.requests.at(-1).effort).not.toEqual(highEffort)
    mock.rejections.length = 0

    for (const breakOff of ['end', 'cut', 'error']) {
      const replies = [
        { reasoning: 'Add them.', text: ['The total ', 'is 1'], tools: [read], breakOff },
        { reasoning: 'Add them up.', text: ['The total is ', '125.'] },
      ]
      expect(await play(`Sum, ${breakOff}.`, replies)).toMatchObject({
        ...{ error: undefined, text: 'The total is 125.', discards: ['The total is 1'], toolCalls: [] },
        ...{ failures: [], retries: [expect.anything()], usages: [expect.anything()] },
      })
    }
    const blank = { name: '', input: { files: [] } }
    expect(await play('Call nothing.', [{ tools: [blank] }])).toMatchObject({ error: undefined, text: 'Done.' })
    expect(mock.requests.at(-1).messages.filter(({ text }) => text.includes('total'))).toEqual(
      Array(3).fill({ role: 'assistant', text: 'The total is 125.' }),
    )

    const asked = mock.requests.length
    const hopeless = await play('Fail.', Array(9).fill({ text: 'Half', breakOff: 'cut' }))
    expect(hopeless).toMatchObject({ failures: [{ code: 'provider_interrupted' }] })
    expect(mock.requests.length - asked).toBe(3)

    const answer = deferred()
    cline.relay.pace = { ...cline.relay.pace, waitingMs: 50, keepAliveMs: 10 }
    const onWaiting = (host) => host === new URL(mock.url).host && answer.resolve()
    expect(await play('Be slow.', [{ text: 'Late.', after: answer.promise }], { onWaiting })).toMatchObject({
      text: 'Late.',
    })

    const providerTools = { search: true, images: false }
    const search = searchTools.length ? 'news' : undefined
    const searched = await play('Search.', [{ search, text: 'Found.' }], { providerTools })
    expect(mock.requests.at(-1).providerTools).toEqual(searchTools)
    const output = expect.stringContaining('https://found.invalid/')
    expect(searched).toMatchObject({
      ...{ error: undefined, text: 'Found.', toolCalls: searchTools.filter((name) => name === 'web_search') },
      providerTools: provider === 'vertex' ? [{ name: 'web_search', input: { query: 'news' }, output }] : [],
    })

    mock.window = 1000
    const { failures } = await play('Too much.', [], { providerTools })
    const window = /anthropic|vertex|openrouter/.test(provider) ? 1000 : undefined
    expect(failures.map(({ code, window }) => ({ code, window }))).toEqual([{ code: 'context_overflow', window }])
    expect([mock.overflows.length, mock.rejections]).toEqual([1, []])
  }
})

describe('what Cline would change in a request', () => {
  it("keeps git's state and old reads as they were, and its own service's search out until it is allowed", async () => {
    const { mock, cline, read, play } = await start('cline', 'anthropic/claude-sonnet-5')
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', ...args], {
        cwd: cline.project,
        env: { PATH: process.env.PATH },
      })
    // Cline ends a turn at the fifth identical call in a row.
    const fromStart = { ...read, input: { files: [{ ...read.input.files[0], start_line: 1 }] } }
    git('init', '-q')
    for (const round of [1, 2, 3, 4]) {
      git('commit', '-q', '--allow-empty', '-m', `Round ${round}`)
      if (round === 4) await cline.restart()
      writeFileSync(join(cline.project, 'a.txt'), `Round ${round}: ${'word '.repeat(100)}\n`.repeat(80))
      await play(
        'Read it, again and again.',
        [read, fromStart, read, fromStart].map((call) => ({ reasoning: 'Read.', tools: [call] })),
      )
    }
    expect(mock.requests[0].system).toContain('latestGitCommitHash')
    expect(mock.requests[0].tools).not.toContain('web_search')
    expect([mock.requests.length, mock.rejections]).toEqual([20, []])
    expectOnlyAppended(mock.requests)

    const search = { tools: [{ name: 'web_search', input: { query: 'news' } }] }
    const { toolCalls } = await play('Search.', [search], { providerTools: { search: true, images: false } })
    expect([mock.requests[20].tools.includes('web_search'), toolCalls, cline.proxy.attempts]).toEqual([
      true,
      ['web_search'],
      [],
    ])
  })
})

describe('each other provider of chat completions, with real Cline', () => {
  const thinking = { type: 'enabled' }
  it.each([
    ['deepseek', 'deepseek-v4-pro', { thinking, reasoning_effort: 'high' }],
    ['xai', 'grok-4.6', { reasoning_effort: 'high' }],
    ['mistral', 'mistral-medium-2604', { reasoning_effort: 'high' }],
    ['groq', 'openai/gpt-oss-120b', { reasoning_effort: 'high' }],
    ['moonshot', 'kimi-k3', { thinking }],
    ['zai', 'glm-5.2', { thinking }],
    ['qwen', 'qwen3.8-max', { enable_thinking: true, thinking_budget: expect.any(Number) }],
    ['azure', 'my-deployment', { reasoning_effort: 'high' }],
  ])('%s runs a tool, and is asked for an effort in its own way', async (provider, model, highEffort) => {
    const { mock, cline, read, play } = await start(provider, model)
    expect(await play('Read it.', [{ reasoning: 'I should read the file.', tools: [read] }])).toMatchObject({
      ...{ error: undefined, text: 'Done.', toolCalls: ['read_files'] },
      usages: Array(2).fill({ outputTokens: BILLED.reasoning + BILLED.visible }),
    })
    expect(mock.rejections).toEqual([])
    await play('Think.', [], { effort: 'high' })
    expect(mock.requests.map(({ effort }) => effort)).toEqual([undefined, undefined, highEffort])
    expect([mock.requests[0].model, cline.proxy.attempts]).toEqual([model, []])
  })
})
