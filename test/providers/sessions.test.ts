import { describe, expect, it, onTestFinished } from 'vitest'
import { PROVIDERS } from '../../src/config/providers.js'
import { runCommands, sandbox } from '../support/index.js'
import { turn } from '../support/inspect.js'
import { MOCK_KEY, startMockProvider } from './mocks/server.js'
import { BILLED } from './mocks/wire.js'
import { expectOnlyAppended } from './prefixes.js'

async function start(provider, model, { baseUrl = (mock) => mock.baseUrl, ...options } = {}) {
  const mock = await startMockProvider(provider, options)
  onTestFinished(mock.close)
  const { keyVariables, cloudVariables } = PROVIDERS[provider]
  const credentialEnv = keyVariables.slice(0, 1)
  const cline = { provider, model, credentialEnv, baseUrl: baseUrl(mock), authMethod: cloudVariables && 'none' }
  const box = await sandbox({ cline, env: { [credentialEnv[0]]: MOCK_KEY } })
  return { mock, box, cline }
}

const itemsOf = async (box, session) => (await box.json(['show', session, '--format', 'json'])).items

/** The tools that a provider runs are offered only where the rules allow, and a search is recorded. */
async function checkProviderTools({ mock, box, cline }, tools) {
  mock.script = ({ providerTools }) => ({ text: 'Done.', search: providerTools.length ? 'news' : undefined })
  const { sessionId, code } = await turn(box, ['--yolo', 'Search.'])
  expect([code, (await itemsOf(box, sessionId)).filter(({ kind }) => kind === 'tool')]).toMatchObject([
    0,
    [{ name: 'web_search', status: 'completed', text: expect.stringContaining('found.invalid') }],
  ])

  box.configure({ cline, config: { permissions: { deny: ['WebFetch', 'Search', 'other'] } } })
  await turn(box, ['--resume', sessionId, '--yolo', 'Search again.'])
  expect([mock.requests.map(({ providerTools }) => providerTools), mock.rejections]).toEqual([[tools, []], []])
  mock.requests.length = 0
}

describe('a session against a strict provider', () => {
  it.each([
    ['anthropic', 'claude-sonnet-5'],
    ['bedrock', 'us.anthropic.claude-sonnet-5'],
    ['openai', 'gpt-5.4', ['web_search', 'image_generation']],
    ['vertex', 'gemini-3.1-pro-preview', ['googleSearch']],
    ['openrouter', 'anthropic/claude-sonnet-5'],
    ['ollama', 'thinker'],
  ])(
    "%s takes the host's tools, and gets the same start after a change of mode and a resume",
    async (provider, model, ownTools = undefined) => {
      const { mock, box, cline } = await start(provider, model)
      if (ownTools) await checkProviderTools({ mock, box, cline }, ownTools)
      box.configure({ cline, config: { permissions: { allow: ['Bash(echo:*)'] } } })
      mock.script = ({ step }) =>
        step ? { text: 'Done.' } : { reasoning: 'Run it.', ...runCommands(`echo round-${mock.requests.length}`) }
      const { sessionId, ...first } = await turn(box, ['--permission-mode', 'acceptEdits', 'Go.'])
      expect(first).toMatchObject({ code: 0, usage: { outputTokens: 2 * (BILLED.reasoning + BILLED.visible) } })
      expect(mock.requests[1].toolResults).toEqual([expect.stringContaining('round-1')])
      expect(mock.requests[0]).toMatchObject({ effort: undefined, providerTools: [] })

      await turn(box, ['--resume', sessionId, '--permission-mode', 'plan', 'Plan.'])
      await box.run(['server', 'stop'])
      await turn(box, ['--resume', sessionId, '--permission-mode', 'default', 'Go on.'])
      expect([mock.requests.length, mock.rejections, box.proxy.attempts]).toEqual([6, [], []])
      expectOnlyAppended(mock.requests)
    },
  )

  it('keeps its effort, shows a broken reply once, prices it, and has no usage where none was counted', async () => {
    const models = ['claude-haiku-4-5', 'claude-other']
    const { mock, box } = await start('anthropic', models[0], { models, baseUrl: ({ url }) => url })
    expect(await box.api.listModels({ cwd: box.project })).toMatchObject(
      models.map((id) => ({ id, window: mock.window })),
    )
    expect(await turn(box, ['--model', 'claude-ohter', 'Hello.'])).toMatchObject({
      error: { code: 'model_unknown', hint: expect.stringContaining('claude-other') },
    })

    const replies = [{ text: 'The total is 1', breakOff: 'end' }, { text: 'The total is 125.' }]
    mock.script = () => replies.shift() ?? { text: 'Uncounted.', uncounted: true }
    const { sessionId, text, usage } = await turn(box, ['Add them.'])
    expect([text, usage.costUsd > 0]).toEqual(['The total is 125.', true])
    expect((await itemsOf(box, sessionId)).filter(({ kind }) => kind === 'assistant')).toMatchObject([{ text }])

    await box.api.updateSession({ session: sessionId, effort: 'low' })
    await box.run(['server', 'stop'])
    expect(await turn(box, ['--resume', sessionId, 'Again.'])).toMatchObject({ code: 0, usage: null })
    expect(mock.requests.map(({ effort }) => effort?.thinking.budget_tokens)).toEqual([undefined, undefined, 2048])
  })
})
