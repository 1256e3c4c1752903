import { createServer, type ServerResponse } from 'node:http'
import { text as readText } from 'node:stream/consumers'
import type { ProviderName } from '../../../src/config/providers.js'
import { listen } from '../../../src/platform/loopback.js'
import type { ModelRequest } from '../../../src/scripted-model/script.js'
import { anthropic } from './anthropic.js'
import { bedrock } from './bedrock.js'
import { chat } from './chat.js'
import { Claude } from './claude.js'
import { gemini } from './gemini.js'
import { ollama } from './ollama.js'
import { responses } from './responses.js'
import { type Heard, type MockReply, Rejection, tokensIn } from './wire.js'

export type MockRequest = ModelRequest & Heard & { tokens: number }
export type MockScript = (request: MockRequest) => MockReply | Promise<MockReply>
export type MockProvider = Awaited<ReturnType<typeof startMockProvider>>
type Options = { script?: MockScript; window?: number; models?: string[] }

export const MOCK_KEY = 'sk-made-up-0123456789abcdef'

const WIRES = { anthropic, bedrock, gemini, vertex: gemini, openai: responses, ollama }

/**
 * A provider on loopback that says what `script` tells it to, in that provider's format, and rejects what the real one
 * rejects. A token is four characters of the request. With `models`, it lists them and knows no other.
 */
export async function startMockProvider(provider: ProviderName, options: Options = {}) {
  const claude = new Claude()
  const wire = WIRES[provider]?.(claude) ?? chat(provider)
  let calls = 0

  const answer = (response: ServerResponse, status: number, body: unknown, headers = {}) =>
    response
      .writeHead(status, { 'content-type': 'application/json', ...headers })
      .end(typeof body === 'string' ? body : JSON.stringify(body))
  const reject = (response: ServerResponse, status: number, message: string) => {
    mock.rejections.push(message)
    answer(response, status, wire.error(status, message))
  }

  const server = createServer(async (incoming, response) => {
    const { headers } = incoming
    const url = new URL(incoming.url, mock.url)
    const raw = await readText(incoming)
    const key = headers[wire.keyHeader] ?? (provider === 'ollama' ? MOCK_KEY : '')
    if (key.replace('Bearer ', '') !== MOCK_KEY) return reject(response, 401, 'Invalid key.')
    if (/\/(models|api\/tags|api\/show)$/.test(url.pathname) && mock.models && wire.list) {
      mock.listings += 1
      return answer(response, 200, wire.list(mock.models, mock.window, url.pathname))
    }
    if (!wire.path.test(url.pathname)) return answer(response, 404, wire.error(404, 'No such path.'))

    const body = JSON.parse(raw)
    let request: MockRequest
    try {
      request = { ...describe(wire.hear(body, url, headers)), path: url.pathname, headers, raw, tokens: tokensIn(body) }
    } catch (error) {
      return reject(response, 400, error instanceof Rejection ? error.message : `Malformed: ${error}`)
    }
    if (mock.models?.includes(request.model) === false)
      return reject(response, 404, `The model \`${request.model}\` does not exist.`)
    const tooLong = request.tokens > mock.window ? wire.tooLong(request.tokens, mock.window, body) : undefined
    mock[tooLong ? 'overflows' : 'requests'].push(request)
    const reply = tooLong ?? (await mock.script(request))
    await reply.after
    if (reply.raw) return answer(response, reply.raw.status, reply.raw.body, reply.raw.headers)
    const { error } = reply
    if (error) return answer(response, error.status, wire.error(error.status, error.message), error.headers)

    const offered = (name: string) => request.tools.find((tool) => `__${tool}`.endsWith(`__${name}`)) ?? name
    const made = (reply.tools ?? []).map(({ name, input, id = `call${String(++calls).padStart(5, '0')}` }) => ({
      id,
      name: offered(name),
      input,
    }))
    const said = { ...reply, text: [reply.text ?? []].flat(), calls: made, inputTokens: request.tokens }
    const { frames, ending, overloaded } = wire.stream(said, body)
    response.writeHead(200, { 'content-type': wire.contentType })
    for (const frame of frames) response.write(frame)
    if (reply.hang) return
    if (reply.breakOff === 'cut') return response.write('', () => response.socket?.destroySoon())
    for (const frame of reply.breakOff === 'error' ? [overloaded] : reply.breakOff ? [] : ending) response.write(frame)
    response.end()
  })

  const listening = await listen(server)
  const mock = {
    ...listening,
    baseUrl: listening.url + wire.base,
    /** These three may be replaced at any time. */
    script: options.script ?? ((() => ({ text: 'Done.' })) as MockScript),
    window: options.window ?? 1_000_000,
    models: options.models,
    /** Those that reached the script. */
    requests: [] as MockRequest[],
    /** Those that were longer than the window. */
    overflows: [] as MockRequest[],
    /** Why each request that broke a rule was refused. */
    rejections: [] as string[],
    listings: 0,
    /** On Anthropic and Bedrock, each request's input under the caching rules, in tokens at the plain price. */
    billed: claude.billed,
  }
  return mock
}

function describe(heard: Heard) {
  const promptIndex = heard.messages.findLastIndex(({ role }) => role === 'user')
  const since = heard.messages.slice(promptIndex + 1)
  return {
    ...heard,
    prompt: heard.messages[promptIndex]?.text ?? '',
    step: since.filter(({ role }) => role === 'assistant').length,
    toolResults: since.filter(({ role }) => role === 'tool').map(({ text }) => text),
  }
}
