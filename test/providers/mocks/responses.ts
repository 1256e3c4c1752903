import { BILLED, checkPairs, checkTools, halves, need, onlyFields, sse, textOf, type Wire } from './wire.js'

const FIELDS =
  'model input instructions include truncation reasoning tools tool_choice stream store max_output_tokens temperature text'

const event = (type, fields = {}) => sse({ type, ...fields }, type)

/** OpenAI's Responses API. `gpt-5` takes no effort below `minimal`, and a `gpt-4` model takes none at all. */
export function responses(): Wire {
  let items = 0
  return {
    base: '/v1',
    path: /^\/v1\/responses$/,
    keyHeader: 'authorization',
    contentType: 'text/event-stream',
    error: (_, message) => ({ error: { message, type: 'invalid_request_error', param: null, code: null } }),
    // It has begun the stream by the time it finds out.
    tooLong(_, __, { truncation }) {
      if (truncation === 'auto') return undefined
      const error = { code: 'context_length_exceeded', message: 'Your input exceeds the context window of this model.' }
      const body =
        event('response.created', { response: { id: 'resp_1', created_at: 1, model: 'any' } }) +
        event('error', { error })
      return { raw: { status: 200, body, headers: { 'content-type': 'text/event-stream' } } }
    },
    list: (models) => ({ object: 'list', data: models.map((id) => ({ id, object: 'model' })) }),
    hear(body) {
      const { model, input, tools = [], reasoning } = body
      onlyFields(body, FIELDS)
      need(
        !reasoning || !model.startsWith('gpt-4'),
        "Unsupported parameter: 'reasoning.effort' is not supported with this model.",
      )
      const efforts = [model === 'gpt-5' ? 'minimal' : 'none', 'low', 'medium', 'high', undefined]
      need(
        efforts.includes(reasoning?.effort),
        `Unsupported value: '${reasoning?.effort}' is not supported with the '${model}' model. Supported values are: ${efforts}`,
      )
      const ids = (kind) => input.filter(({ type }) => type === kind).map(({ call_id }) => call_id)
      checkPairs(ids('function_call'), ids('function_call_output'))
      const functions = tools.filter(({ type }) => type === 'function')
      return {
        model,
        system:
          body.instructions ?? textOf(input.find(({ role }) => role === 'developer' || role === 'system')?.content),
        tools: checkTools(functions.map(({ name, parameters }) => ({ name, schema: parameters }))),
        providerTools: tools.filter(({ type }) => type !== 'function').map(({ type }) => type),
        effort: reasoning,
        messages: input.flatMap(({ role, type, content, output }, index) => {
          if (type === 'function_call_output') return { role: 'tool', text: textOf(output) }
          if (role === 'user' || role === 'assistant') return { role, text: textOf(content) }
          const before = input[index - 1]
          const opensReply = type === 'function_call' && before.role !== 'assistant' && before.type !== type
          return opensReply ? { role: 'assistant', text: '' } : []
        }),
      }
    },
    stream({ text, calls, search, uncounted, inputTokens }, { model }) {
      const frames = [event('response.created', { response: { id: 'resp_1', created_at: 1, model } })]
      let output_index = 0
      const add = (item, deltaType = '', deltas = []) => {
        const id = `item_${++items}`
        frames.push(
          event('response.output_item.added', {
            output_index,
            item: { ...item, id, status: 'in_progress', arguments: '' },
          }),
          ...deltas.map((delta) => event(deltaType, { item_id: id, output_index, delta })),
          event('response.output_item.done', {
            output_index: output_index++,
            item: { ...item, id, status: 'completed' },
          }),
        )
      }
      const sources = [{ type: 'url', url: 'https://found.invalid/' }]
      if (search) add({ type: 'web_search_call', action: { type: 'search', query: search, sources } })
      if (text.length) add({ type: 'message', role: 'assistant' }, 'response.output_text.delta', text)
      for (const { id, name, input } of calls) {
        const json = JSON.stringify(input)
        add(
          { type: 'function_call', call_id: id, name, arguments: json },
          'response.function_call_arguments.delta',
          halves(json),
        )
      }
      const usage = {
        input_tokens: inputTokens,
        output_tokens: BILLED.reasoning + BILLED.visible,
        output_tokens_details: { reasoning_tokens: BILLED.reasoning },
      }
      const ending = [...frames.splice(-1), event('response.completed', { response: uncounted ? {} : { usage } })]
      const error = { code: 'server_error', message: 'Overloaded' }
      return { frames, ending, overloaded: event('response.failed', { response: { error } }) }
    },
  }
}
