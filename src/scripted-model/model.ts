import { createServer, type ServerResponse } from 'node:http'
import { text as readText } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Listening, listen } from '../platform/loopback.js'
import { describeRequest, type ModelReply, type ModelRequest, SCRIPTED_USAGE, type Script } from './script.js'

export type ScriptedModel = Listening & {
  /** For `baseUrl`. */
  baseUrl: string
  /** Every POST so far. */
  requests: ModelRequest[]
  /** May be replaced at any time. */
  script: Script
}

/** A chat-completions endpoint on loopback that says what `script` tells it to. */
export async function startScriptedModel(script: Script): Promise<ScriptedModel> {
  let calls = 0
  const server = createServer(async (incoming, response) => {
    if (incoming.method !== 'POST') return void response.writeHead(404).end('{}')
    try {
      const request = describeRequest(incoming.url ?? '', incoming.headers, await readText(incoming))
      model.requests.push(request)
      await send(await model.script(request), request, response, () => `call_${++calls}`)
    } catch (error) {
      response.destroy(error as Error)
    }
  })
  const listening = await listen(server)
  const model: ScriptedModel = { ...listening, baseUrl: `${listening.url}/v1`, requests: [], script }
  return model
}

async function send(
  reply: ModelReply,
  { model, tools }: ModelRequest,
  response: ServerResponse,
  nextId: () => string,
): Promise<void> {
  if (reply.error) {
    response.writeHead(reply.error.status, { 'content-type': 'application/json', ...reply.error.headers })
    return void response.end(JSON.stringify({ error: { message: reply.error.message } }))
  }
  const write = (fields: object): boolean =>
    response.write(`data: ${JSON.stringify({ id: 'scripted', object: 'chat.completion.chunk', model, ...fields })}\n\n`)
  // A script names a tool as Cline does. One that the host performs is offered under a prefix.
  const offered = (name: string): string =>
    tools.includes(name) ? name : (tools.find((tool) => tool.endsWith(`__${name}`)) ?? name)
  const deltas: object[] = [
    ...(reply.reasoning ? [{ reasoning_content: reply.reasoning }] : []),
    ...[reply.text ?? []].flat().map((content) => ({ content })),
    ...(reply.tools ?? []).map(({ name, input, id = nextId() }, index) => ({
      tool_calls: [
        { index, id, type: 'function', function: { name: offered(name), arguments: JSON.stringify(input) } },
      ],
    })),
  ]
  response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders()
  for (const delta of deltas) {
    if (reply.pauseMs) await sleep(reply.pauseMs)
    if (response.destroyed) return
    write({ choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] })
  }
  if (reply.hang) return
  write({
    choices: [{ index: 0, delta: {}, finish_reason: reply.tools?.length ? 'tool_calls' : 'stop' }],
    usage: {
      prompt_tokens: SCRIPTED_USAGE.inputTokens,
      completion_tokens: SCRIPTED_USAGE.outputTokens,
      prompt_tokens_details: { cached_tokens: SCRIPTED_USAGE.cacheReadTokens },
    },
  })
  response.end('data: [DONE]\n\n')
}
