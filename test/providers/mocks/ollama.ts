import { BILLED, checkTools, need, type Wire } from './wire.js'

const line = (data) => `${JSON.stringify(data)}\n`

/** Ollama's own chat API. Only a model with `think` in its name can think. */
export function ollama(): Wire {
  return {
    base: '',
    path: /^\/api\/chat$/,
    keyHeader: 'authorization',
    contentType: 'application/x-ndjson',
    error: (_, error) => ({ error }),
    tooLong: (_, __, { truncate }) =>
      truncate === false
        ? { error: { status: 400, message: 'the input length exceeds the context length' } }
        : undefined,
    list: (models, window, path) =>
      path === '/api/show'
        ? { model_info: { 'general.architecture': 'llama', 'llama.context_length': window } }
        : { models: models.map((id) => ({ name: `${id}:latest`, model: `${id}:latest` })) },
    hear({ model, messages, tools = [], think }) {
      need(!think || model.includes('think'), `"${model}" does not support thinking`)
      for (const { content } of messages)
        need(typeof (content ?? '') === 'string', 'cannot unmarshal content into a string')
      return {
        model,
        system: messages.find(({ role }) => role === 'system')?.content ?? '',
        tools: checkTools(tools.map(({ function: { name, parameters } }) => ({ name, schema: parameters }))),
        providerTools: [],
        effort: think,
        messages: messages
          .filter(({ role }) => role !== 'system')
          .map(({ role, content }) => ({ role, text: content ?? '' })),
      }
    },
    stream({ text, calls, reasoning, uncounted, inputTokens }, { model }) {
      const chunk = (message, fields = {}) =>
        line({
          model,
          created_at: '2026-01-01T00:00:00Z',
          message: { role: 'assistant', content: '', ...message },
          done: false,
          ...fields,
        })
      const tool_calls = calls.map(({ id, name, input }) => ({ id, function: { name, arguments: input } }))
      const counts = uncounted ? {} : { prompt_eval_count: inputTokens, eval_count: BILLED.reasoning + BILLED.visible }
      return {
        frames: [
          ...(reasoning ? [chunk({ thinking: reasoning })] : []),
          ...text.map((content) => chunk({ content })),
          ...(calls.length ? [chunk({ tool_calls })] : []),
        ],
        ending: [chunk({}, { done: true, done_reason: 'stop', ...counts })],
        overloaded: line({ error: 'Overloaded' }),
      }
    },
  }
}
