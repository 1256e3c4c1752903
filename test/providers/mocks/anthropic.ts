import { type Block, Claude } from './claude.js'
import { BILLED, checkPairs, checkTools, halves, need, onlyFields, sse, textOf, type Wire } from './wire.js'

const FIELDS =
  'model max_tokens system messages tools tool_choice stream temperature thinking output_config cache_control metadata'
const TYPES = { 401: 'authentication_error', 404: 'not_found_error', 429: 'rate_limit_error', 529: 'overloaded_error' }

const toBlock = ({ cache_control, ...content }): Block => ({
  content,
  marked: Boolean(cache_control),
  thinking: content.type === 'thinking' ? { text: content.thinking, signature: content.signature } : undefined,
  callId: content.type === 'tool_use' ? content.id : undefined,
})
const blocksOf = ({ tools = [], system = [], messages }) =>
  [...tools, ...system, ...messages.flatMap(({ content }) => content)].map(toBlock)
const ofType = (message, type) => (message?.content ?? []).filter((block) => block.type === type)
const event = (type, fields = {}) => sse({ type, ...fields }, type)

/** The Messages API. */
export function anthropic(claude = new Claude()): Wire {
  const error = (status, message) => ({
    type: 'error',
    error: { type: TYPES[status] ?? 'invalid_request_error', message },
  })
  return {
    base: '/v1',
    path: /^\/v1\/messages$/,
    keyHeader: 'x-api-key',
    contentType: 'text/event-stream',
    error,
    tooLong: (tokens, window) => ({
      error: { status: 400, message: `prompt is too long: ${tokens} tokens > ${window} maximum` },
    }),
    list: (models, window) => ({ data: models.map((id) => ({ id, display_name: id, max_input_tokens: window })) }),
    hear(body, _, headers) {
      const { model, messages, tools = [] } = body
      need(headers['anthropic-version'], 'anthropic-version: header is required')
      onlyFields(body, FIELDS)
      need(body.max_tokens > 0, 'max_tokens: Field required')
      need(messages.at(-1)?.role === 'user', 'The conversation must end with a user message.')
      messages.forEach((message, index) => {
        need(message.content.length > 0, `messages.${index}: all messages must have non-empty content`)
        for (const { text } of ofType(message, 'text')) need(text.trim(), 'text content blocks must be non-empty')
        if (message.role !== 'user') return
        const results = ofType(message, 'tool_result').map(({ tool_use_id }) => tool_use_id)
        const calls = ofType(messages[index - 1], 'tool_use').map(({ id }) => id)
        checkPairs(calls, results)
      })
      const inLoop = messages.at(-1).content.every(({ type }) => type === 'tool_result')
      claude.checkBlocks(blocksOf(body), inLoop ? messages.at(-2).content.map(toBlock) : [])
      return {
        model,
        system: textOf(body.system),
        tools: checkTools(
          tools.filter(({ type }) => !type).map(({ name, input_schema }) => ({ name, schema: input_schema })),
        ),
        providerTools: tools.filter(({ type }) => type).map(({ name }) => name),
        effort: claude.checkEffort(model, body, body.max_tokens),
        messages: messages.flatMap((message) => [
          ...ofType(message, 'tool_result').map(({ content }) => ({ role: 'tool', text: textOf(content) })),
          ...(message.role === 'assistant' || textOf(message.content)
            ? [{ role: message.role, text: textOf(message.content) }]
            : []),
        ]),
      }
    },
    stream({ text, calls, reasoning, search, uncounted }, body) {
      const prompt = blocksOf(body)
      const { plain, read, written } = claude.count(prompt)
      const blocks = []
      const json = (input) =>
        halves(JSON.stringify(input)).map((partial_json) => ({ type: 'input_json_delta', partial_json }))
      if (reasoning) {
        const signature = claude.sign(
          prompt,
          reasoning,
          calls.map(({ id }) => id),
        )
        const thoughts = halves(reasoning).map((thinking) => ({ type: 'thinking_delta', thinking }))
        blocks.push([
          { type: 'thinking', thinking: '', signature: '' },
          ...thoughts,
          { type: 'signature_delta', signature },
        ])
      }
      if (search) {
        const found = {
          type: 'web_search_result',
          title: 'Found',
          url: 'https://found.invalid/',
          encrypted_content: 'abc',
        }
        blocks.push([
          { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: {} },
          ...json({ query: search }),
        ])
        blocks.push([{ type: 'web_search_tool_result', tool_use_id: 'srvtoolu_1', content: [found] }])
      }
      if (text.length) blocks.push([{ type: 'text', text: '' }, ...text.map((text) => ({ type: 'text_delta', text }))])
      for (const { id, name, input } of calls) blocks.push([{ type: 'tool_use', id, name, input: {} }, ...json(input)])
      const usage = { input_tokens: plain, cache_read_input_tokens: read, cache_creation_input_tokens: written }
      const message = {
        id: 'msg_1',
        role: 'assistant',
        model: body.model,
        usage: uncounted ? { input_tokens: 0 } : usage,
      }
      const frames = [
        event('message_start', { message }),
        event('ping'),
        ...blocks.flatMap(([content_block, ...deltas], index) => [
          event('content_block_start', { index, content_block }),
          ...deltas.map((delta) => event('content_block_delta', { index, delta })),
          event('content_block_stop', { index }),
        ]),
      ]
      const delta = { stop_reason: calls.length ? 'tool_use' : 'end_turn' }
      const output_tokens = uncounted ? 0 : BILLED.reasoning + BILLED.visible
      const ending = [
        ...frames.splice(-1),
        event('message_delta', { delta, usage: { output_tokens } }),
        event('message_stop'),
      ]
      return { frames, ending, overloaded: sse(error(529, 'Overloaded'), 'error') }
    },
  }
}
