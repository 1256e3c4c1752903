import { awsEventStream } from '../../../src/cline/relay/formats/framing.js'
import { type Block, Claude } from './claude.js'
import { BILLED, checkPairs, checkTools, halves, need, onlyFields, textOf, type Wire } from './wire.js'

const FIELDS =
  'system messages inferenceConfig toolConfig additionalModelRequestFields additionalModelResponseFieldPaths'

/** A cache point is a block of its own, which marks the one before it. */
const toBlocks = (parts): Block[] =>
  parts.flatMap((content, index) => {
    const [marked, thinking] = [Boolean(parts[index + 1]?.cachePoint), content.reasoningContent?.reasoningText]
    return content.cachePoint ? [] : { content, marked, thinking, callId: content.toolUse?.toolUseId }
  })
const blocksOf = ({ toolConfig, system = [], messages }) =>
  toBlocks([...(toolConfig?.tools ?? []), ...system, ...messages.flatMap(({ content }) => content)])
const partsOf = (message, field) => (message?.content ?? []).flatMap((part) => part[field] ?? [])
const event = (name, data) => awsEventStream.encode({ name, text: JSON.stringify(data) })

/** ConverseStream, with Claude's rules for a model of that name. */
export function bedrock(claude = new Claude()): Wire {
  return {
    base: '',
    path: /^\/model\/[^/]+\/converse-stream$/,
    keyHeader: 'authorization',
    contentType: awsEventStream.contentType,
    error: (_, message) => ({ message }),
    tooLong: () => ({ error: { status: 400, message: 'Input is too long for requested model.' } }),
    hear(body, url) {
      const { messages, additionalModelRequestFields: fields = {} } = body
      const model = decodeURIComponent(url.pathname.split('/')[2])
      const blocks = blocksOf(body)
      onlyFields(body, FIELDS)
      need(
        model.includes('claude') || !blocks.some(({ marked }) => marked),
        'You invoked an unsupported model for prompt caching.',
      )
      messages.forEach((message, index) => {
        need(
          message.role === (index % 2 ? 'assistant' : 'user'),
          'A conversation must alternate between user and assistant.',
        )
        for (const text of partsOf(message, 'text')) need(text.trim(), 'The text field in the ContentBlock is blank.')
        const ids = (parts) => parts.map(({ toolUseId }) => toolUseId)
        if (message.role === 'user')
          checkPairs(ids(partsOf(messages[index - 1], 'toolUse')), ids(partsOf(message, 'toolResult')))
      })
      need(
        body.toolConfig || !blocks.some(({ callId }) => callId),
        'The toolConfig field must be defined when using toolUse.',
      )
      claude.checkBlocks(blocks, textOf(messages.at(-1).content) ? [] : toBlocks(messages.at(-2).content))
      const specs = (body.toolConfig?.tools ?? []).flatMap(({ toolSpec }) => toolSpec ?? [])
      return {
        model,
        system: textOf(body.system),
        tools: checkTools(specs.map(({ name, inputSchema }) => ({ name, schema: inputSchema.json }))),
        providerTools: [],
        effort: claude.checkEffort(model, fields, body.inferenceConfig?.maxTokens ?? 4096),
        messages: messages.flatMap((message) => [
          ...partsOf(message, 'toolResult').map(({ content }) => ({ role: 'tool', text: textOf(content) })),
          ...(message.role === 'assistant' || textOf(message.content)
            ? [{ role: message.role, text: textOf(message.content) }]
            : []),
        ]),
      }
    },
    stream({ text, calls, reasoning, uncounted }, body) {
      const prompt = blocksOf(body)
      const { plain, read, written } = claude.count(prompt)
      const blocks = []
      if (reasoning) {
        const signature = claude.sign(
          prompt,
          reasoning,
          calls.map(({ id }) => id),
        )
        const pieces = [...halves(reasoning).map((text) => ({ text })), { signature }]
        blocks.push({ deltas: pieces.map((reasoningContent) => ({ reasoningContent })) })
      }
      if (text.length) blocks.push({ deltas: text.map((text) => ({ text })) })
      for (const { id, name, input } of calls) {
        const deltas = halves(JSON.stringify(input)).map((input) => ({ toolUse: { input } }))
        blocks.push({ start: { toolUse: { toolUseId: id, name } }, deltas })
      }
      const frames = [
        event('messageStart', { role: 'assistant' }),
        ...blocks.flatMap(({ start, deltas }, contentBlockIndex) => [
          ...(start ? [event('contentBlockStart', { contentBlockIndex, start })] : []),
          ...deltas.map((delta) => event('contentBlockDelta', { contentBlockIndex, delta })),
          event('contentBlockStop', { contentBlockIndex }),
        ]),
      ]
      const outputTokens = BILLED.reasoning + BILLED.visible
      const usage = { inputTokens: plain, outputTokens, cacheReadInputTokens: read, cacheWriteInputTokens: written }
      const ending = [
        ...frames.splice(-1),
        event('messageStop', { stopReason: calls.length ? 'tool_use' : 'end_turn' }),
        ...(uncounted ? [] : [event('metadata', { usage, metrics: { latencyMs: 1 } })]),
      ]
      return { frames, ending, overloaded: event('serviceUnavailableException', { message: 'Overloaded' }) }
    },
  }
}
