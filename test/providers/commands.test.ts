import { expect, onTestFinished, test } from 'vitest'
import { sandbox } from '../support/index.js'
import { turn } from '../support/inspect.js'
import { startMockProvider } from './mocks/server.js'

async function start() {
  const mock = await startMockProvider('openai', { models: ['gpt-5.4', 'gpt-5.4-mini'] })
  onTestFinished(mock.close)
  return { mock, box: await sandbox({ cline: { provider: 'openai', model: 'gpt-5.4', baseUrl: mock.baseUrl } }) }
}

test('models, --effort and retry work against a strict provider', async () => {
  const started = await start()
  await choosesModels(started)
  started.mock.requests.length = 0
  await retries(started)
})

/** Models are listed, --effort lasts through a resume and a fork, and a mistyped id is caught. */
async function choosesModels({ mock, box }) {
  expect.soft((await box.run(['models'])).stdout).toMatch(/gpt-5.4 +\d+K.*gpt-5.4-mini +\d+K/s)
  await box.run(['-p', '--name', 'a', 'One.'])
  await box.run(['-p', '--resume', 'a', '--effort', 'high', 'Two.'])
  await box.run(['server', 'stop'])
  await box.run(['-p', '--fork', 'a', 'Three.'])
  const mistyped = await box.run(['-p', '--resume', 'a', '-m', 'gpt-5.4-mnii', 'Four.'])
  expect.soft(mistyped).toMatchObject({ code: 2, stderr: expect.stringContaining('Did you mean gpt-5.4-mini?') })
  expect(mock.requests.map(({ effort }) => effort?.effort)).toEqual([undefined, 'high', 'high'])
  await expect(box.api.updateSession({ session: 'a', model: 'gpt-5.4-mnii' })).rejects.toMatchObject({
    code: 'model_unknown',
  })
  expect(await box.run(['-p', '--resume', 'a', 'Five.'])).toMatchObject({ code: 0 })
}

/** An empty account is not asked again, and retry sends the prompt once, with its attachment. */
async function retries({ mock, box }) {
  const error = { message: 'You exceeded your current quota.', code: 'insufficient_quota' }
  mock.script = () => ({ raw: { status: 429, body: { error }, headers: { 'retry-after': '0' } } })
  box.write('notes.txt', 'The attached words')
  const failed = await turn(box, ['--attach', 'notes.txt', 'Look here.'])
  expect([failed.error.code, mock.requests.length]).toEqual(['provider_quota', 1])

  const replies = [{ text: 'The total is 1', breakOff: 'end' }, { text: 'The total is 125.' }]
  mock.script = () => replies.shift()
  expect(await box.json(['retry', failed.sessionId, '--output-format', 'json'])).toMatchObject({
    status: 'completed',
    text: 'The total is 125.',
  })
  expect(
    mock.requests
      .at(-1)
      .raw.match(/Look here|The attached words/g)
      .sort(),
  ).toEqual(['Look here', 'The attached words'])
}
