import { BILLED, checkTools, hash, need, onlyFields, sse, textOf, type Wire } from './wire.js'

const STATUSES = { 400: 'INVALID_ARGUMENT', 404: 'NOT_FOUND', 429: 'RESOURCE_EXHAUSTED', 503: 'UNAVAILABLE' }

const partsOf = (content, field) => (content?.parts ?? []).filter((part) => part[field])

/** streamGenerateContent. Gemini 2.5 takes a budget and later ones a level, and a Pro model cannot stop thinking. */
export function gemini(): Wire {
  const error = (code, message) => ({ error: { code, message, status: STATUSES[code] } })
  return {
    base: '/v1beta',
    path: /^\/v1beta\/models\/[^/]+:streamGenerateContent$/,
    keyHeader: 'x-goog-api-key',
    contentType: 'text/event-stream',
    error,
    tooLong(tokens, window) {
      const message = `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`
      return { error: { status: 400, message } }
    },
    list: (models, inputTokenLimit) => ({
      models: [
        ...models.map((id) => ({
          name: `models/${id}`,
          displayName: id,
          inputTokenLimit,
          supportedGenerationMethods: ['generateContent'],
        })),
        { name: 'models/embedder', supportedGenerationMethods: ['embedContent'] },
      ],
    }),
    hear(body, url) {
      const { contents, tools = [] } = body
      const model = /models\/(.*):/.exec(url.pathname)[1]
      onlyFields(body, 'contents systemInstruction generationConfig tools toolConfig safetySettings')
      const effort = body.generationConfig?.thinkingConfig
      need(!effort?.thinkingLevel || !model.includes('2.5'), 'Thinking level is not supported for this model.')
      need(
        effort?.thinkingBudget !== 0 || !model.includes('pro'),
        'Budget 0 is invalid. This model only works in thinking mode.',
      )
      need(
        effort?.thinkingLevel !== 'minimal' || !model.includes('pro'),
        'Thinking level MINIMAL is not supported for this model.',
      )
      const promptIndex = contents.findLastIndex((content) => content.role === 'user' && textOf(content.parts))
      contents.forEach((content, index) => {
        need(content.parts?.length, 'contents.parts must not be empty.')
        const calls = partsOf(content, 'functionCall')
        need(
          calls.length === partsOf(contents[index + 1], 'functionResponse').length,
          'The number of function response parts must equal that of function call parts.',
        )
        if (calls.length === 0 || index < promptIndex) return
        need(
          calls[0].thoughtSignature === hash(calls[0].functionCall.args),
          'Function call is missing a thought_signature in functionCall parts.',
        )
      })
      const declared = tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations)
      return {
        model,
        system: textOf(body.systemInstruction?.parts),
        tools: checkTools(
          declared.map(({ name, parametersJsonSchema, parameters }) => ({
            name,
            schema: parametersJsonSchema ?? parameters,
          })),
        ),
        providerTools: tools.flatMap(Object.keys).filter((name) => name !== 'functionDeclarations'),
        effort,
        messages: contents.flatMap((content) => {
          const text = textOf(content.parts.filter(({ thought }) => !thought))
          if (content.role === 'model') return { role: 'assistant', text }
          const results = partsOf(content, 'functionResponse').map((part) =>
            JSON.stringify(part.functionResponse.response),
          )
          return [...results.map((text) => ({ role: 'tool', text })), ...(text ? [{ role: 'user', text }] : [])]
        }),
      }
    },
    stream({ text, calls, search, uncounted, inputTokens }) {
      const chunk = (parts, fields = {}, outer = {}) =>
        sse({ candidates: [{ content: { role: 'model', parts }, ...fields }], ...outer })
      const callParts = calls.map(({ name, input }, index) => ({
        functionCall: { name, args: input },
        ...(index === 0 && { thoughtSignature: hash(input) }),
      }))
      const usageMetadata = {
        promptTokenCount: inputTokens,
        candidatesTokenCount: BILLED.visible,
        thoughtsTokenCount: BILLED.reasoning,
      }
      const groundingChunks = [{ web: { title: 'Found', uri: 'https://found.invalid/' } }]
      const grounding = search ? { groundingMetadata: { webSearchQueries: [search], groundingChunks } } : {}
      return {
        frames: [...text.map((text) => chunk([{ text }])), ...(calls.length ? [chunk(callParts)] : [])],
        ending: [chunk([{ text: '' }], { finishReason: 'STOP', ...grounding }, uncounted ? {} : { usageMetadata })],
        overloaded: sse(error(503, 'Overloaded')),
      }
    },
  }
}
