import { type Format, Reply, type StreamEvent, THINKING_BUDGETS } from './format.js'
import { serverSentEvents } from './framing.js'

type Part = { text?: string; thought?: boolean; functionCall?: { name?: string } }
type Content = { role?: string; parts?: Part[] }
type Body = {
  contents: Content[]
  systemInstruction?: Content
  tools?: { functionDeclarations?: unknown; googleSearch?: unknown }[]
  generationConfig?: { thinkingConfig?: object }
}
type Data = {
  error?: { code?: number }
  promptFeedback?: { blockReason?: string }
  candidates?: {
    content?: Content
    finishReason?: string
    groundingMetadata?: { webSearchQueries?: string[]; groundingChunks?: { web?: { title?: string; uri?: string } }[] }
  }[]
  usageMetadata?: Partial<
    Record<'promptTokenCount' | 'candidatesTokenCount' | 'thoughtsTokenCount' | 'cachedContentTokenCount', number>
  >
}

export const gemini: Format<Body, Content> = {
  path: /:streamGenerateContent$/,
  framing: serverSentEvents,
  clean(body, { providerTools }) {
    delete body.generationConfig?.thinkingConfig
    body.tools &&= body.tools.filter((tool) => tool.functionDeclarations || (providerTools.search && tool.googleSearch))
  },
  // Gemini 3 takes a level, and 2.5 a budget. The Pro models cannot stop thinking.
  efforts: (effort) =>
    (effort === 'none'
      ? [
          { thinkingBudget: 0 },
          { thinkingLevel: 'minimal' },
          { thinkingLevel: 'low' },
          { thinkingBudget: 128 },
          undefined,
        ]
      : [{ thinkingLevel: effort }, { thinkingBudget: THINKING_BUDGETS[effort] }]
    ).map((thinkingConfig) => (body) => {
      body.generationConfig = { ...body.generationConfig, thinkingConfig }
    }),
  editSystem({ systemInstruction }, edit) {
    const first = systemInstruction?.parts?.[0]
    if (first?.text) first.text = edit(first.text)
  },
  messages: (body) => body.contents,
  newReply: () => new GeminiReply(),
}

class GeminiReply extends Reply<Data> {
  #searched = false

  read({ data }: StreamEvent<Data>): boolean {
    const { error, promptFeedback, candidates, usageMetadata: tokens } = data
    if (error) this.error = { status: error.code ?? 500, body: data }
    if (promptFeedback?.blockReason) {
      this.error = { status: 400, body: { message: `The prompt was blocked: ${promptFeedback.blockReason}.` } }
    }
    if (tokens) {
      const output = (tokens.candidatesTokenCount ?? 0) + (tokens.thoughtsTokenCount ?? 0)
      this.count({ input: tokens.promptTokenCount, output, read: tokens.cachedContentTokenCount })
    }
    const { content, finishReason, groundingMetadata: grounding } = candidates?.[0] ?? {}
    if (finishReason) this.finished = true
    if (finishReason === 'MALFORMED_FUNCTION_CALL') this.malformed = true
    if (grounding?.webSearchQueries?.length && !this.#searched) {
      this.#searched = true
      const output = (grounding.groundingChunks ?? []).map(({ web }) => `${web?.title} ${web?.uri}`).join('\n')
      this.providerTools.push({ name: 'web_search', input: { query: grounding.webSearchQueries.join('; ') }, output })
    }
    for (const { text = '', thought, functionCall } of content?.parts ?? []) {
      // Arguments that are streamed come in further parts, with no name.
      if (functionCall && !this.calling) this.beginCall(functionCall.name)
      if (!thought) this.text += text
    }
    return content?.parts?.some(({ text }) => text) ?? false
  }
}
