import { BILLED, checkPairs, checkTools, halves, hash, need, onlyFields, sse, textOf, type Wire } from './wire.js'

const FIELDS = 'model messages tools tool_choice stream max_tokens max_completion_tokens temperature'
const EFFORT_FIELDS = ['reasoning_effort', 'reasoning', 'thinking', 'enable_thinking', 'thinking_budget']
const OPENROUTER = 'stream_options reasoning cache_control provider session_id'
/** What each service takes beside `FIELDS`. */
const DIALECTS = {
  openrouter: OPENROUTER,
  cline: OPENROUTER,
  'cline-pass': OPENROUTER,
  deepseek: 'stream_options thinking reasoning_effort',
  moonshot: 'stream_options thinking',
  zai: 'stream_options thinking',
  qwen: 'stream_options enable_thinking thinking_budget',
  mistral: 'reasoning_effort',
}

/** Chat completions, as the provider of that name serves them. */
export function chat(provider = 'openai-compatible'): Wire {
  const thoughts = new Map<string, string>()
  const routed = DIALECTS[provider] === OPENROUTER
  const detailsOf = (text) => [
    { type: 'reasoning.text', text, format: 'anthropic-claude-v1', index: 0, signature: hash(text) },
  ]
  const base = provider === 'azure' ? '/openai/v1' : routed ? '/api/v1' : '/v1'
  return {
    base,
    path: new RegExp(`^${base}/chat/completions$`),
    keyHeader: provider === 'azure' ? 'api-key' : 'authorization',
    contentType: 'text/event-stream',
    error: (_, message) => ({ error: { message, type: 'invalid_request_error', code: null } }),
    tooLong(tokens, window) {
      const message = `This model's maximum context length is ${window} tokens. However, your messages resulted in ${tokens} tokens.`
      return { error: { status: 400, message } }
    },
    list: (models, window) => ({ data: models.map((id) => ({ id, ...(routed && { context_length: window }) })) }),
    hear(body) {
      const { model, messages, tools = [] } = body
      onlyFields(body, `${FIELDS} ${DIALECTS[provider] ?? 'stream_options reasoning_effort'}`)
      const calls = messages.flatMap(({ tool_calls = [] }) => tool_calls)
      for (const { function: call } of calls) need(call.name && JSON.parse(call.arguments), 'A tool call needs a name.')
      checkPairs(
        calls.map(({ id }) => id),
        messages.flatMap(({ tool_call_id }) => tool_call_id ?? []),
      )
      need(
        provider !== 'groq' || !messages.some((message) => 'reasoning_content' in message),
        "property 'reasoning_content' is unsupported",
      )
      for (const message of messages.slice(messages.findLastIndex(({ role }) => role === 'user'))) {
        const thought = thoughts.get(message.tool_calls?.[0]?.id)
        if (thought && routed)
          need(
            hash(message.reasoning_details ?? null) === hash(detailsOf(thought)),
            'reasoning_details must be passed back unmodified',
          )
        if (thought && /deepseek|moonshot/.test(provider))
          need(message.reasoning_content === thought, 'Missing `reasoning_content` field in the assistant message')
      }
      const effort = EFFORT_FIELDS.filter((field) => field in body).map((field) => [field, body[field]])
      return {
        model,
        system: textOf(messages.find(({ role }) => role === 'system')?.content),
        tools: checkTools(tools.map(({ function: { name, parameters } }) => ({ name, schema: parameters }))),
        providerTools: [],
        effort: effort.length ? Object.fromEntries(effort) : undefined,
        messages: messages
          .filter(({ role }) => role !== 'system')
          .map(({ role, content }) => ({ role, text: textOf(content) })),
      }
    },
    stream({ text, calls, reasoning, uncounted, inputTokens }, { model }) {
      const chunk = (fields) => sse({ id: 'chatcmpl-1', object: 'chat.completion.chunk', created: 1, model, ...fields })
      const deltas: object[] = [{ role: 'assistant', content: '' }]
      if (reasoning) {
        for (const { id } of calls) thoughts.set(id, reasoning)
        const [{ signature, ...detail }] = detailsOf(reasoning)
        for (const text of halves(reasoning)) {
          deltas.push(
            routed ? { reasoning: text, reasoning_details: [{ ...detail, text }] } : { reasoning_content: text },
          )
        }
        if (routed) deltas.push({ reasoning_details: [{ ...detail, text: '', signature }] })
      }
      // Mistral has no field for reasoning.
      if (provider === 'mistral') deltas.splice(1)
      deltas.push(...text.map((content) => ({ content })))
      calls.forEach(({ id, name, input }, index) => {
        deltas.push({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] })
        for (const json of halves(JSON.stringify(input)))
          deltas.push({ tool_calls: [{ index, function: { arguments: json } }] })
      })
      const usage = {
        prompt_tokens: inputTokens,
        completion_tokens: BILLED.visible + (provider === 'xai' ? 0 : BILLED.reasoning),
        total_tokens: inputTokens + BILLED.visible + BILLED.reasoning,
        completion_tokens_details: { reasoning_tokens: BILLED.reasoning },
        ...(routed && { cost: 0.25 }),
      }
      const choices = [{ index: 0, delta: {}, finish_reason: calls.length ? 'tool_calls' : 'stop' }]
      // Mistral has the counts in the last chunk, and the others in one more.
      const last = uncounted
        ? [{ choices }]
        : provider === 'mistral'
          ? [{ choices, usage }]
          : [{ choices }, { choices: [], usage }]
      return {
        frames: deltas.map((delta) => chunk({ choices: [{ index: 0, delta, finish_reason: null }] })),
        ending: [...last.map(chunk), 'data: [DONE]\n\n'],
        overloaded: chunk({
          error: { code: 502, message: 'Overloaded' },
          choices: [{ index: 0, delta: {}, finish_reason: 'error' }],
        }),
      }
    },
  }
}
