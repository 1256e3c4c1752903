import { asBlocks, type Block, type Message } from '../messages.js'
import { type CallBlock, pairingError } from '../tool-pairs.js'
import { parameter, SPEAKING_TOOLS } from './tools.js'
import { filesIn, isBoilerplate, personsWords, splitHeading } from './user-text.js'

/** A block in Anthropic's format. */
export type TaskBlock = { type: string; [field: string]: unknown }
/** `nativeId` is the provider's id, for a call that was not written as XML. */
export type TaskCall = CallBlock & { nativeId?: unknown }
type Answer = { call: TaskCall; content: Block[]; failed: boolean }

const FAILURE = /^(The tool execution failed|The user denied this operation)/
/** Stands, with no heading, for the result of a call that never ran. */
const SKIPPED = /^(Skipping tool |Tool (\[.*\] )?was (not executed|interrupted))/
/** How the extension's own remarks begin. */
const REMARK = /^\s*([[<#(]|You seem to be having trouble|The user (has|provided))/

/**
 * One of the extension's user messages, taken apart. It may hold the results of the last reply's calls, remarks of the
 * extension's, and a person's words, which can sit inside a result.
 */
export class Request {
  readonly unanswered: TaskCall[]
  readonly #answers: Answer[] = []
  readonly #remarks: string[] = []
  readonly #prompts: Block[][] = []
  /** The result that a block without a heading continues, if a person's words have not come since. */
  #open: Answer | undefined

  constructor(
    blocks: TaskBlock[],
    calls: TaskCall[],
    private readonly index: number,
  ) {
    this.unanswered = [...calls]
    for (const block of blocks) {
      if (block.type === 'tool_result') this.#addResult(block)
      else this.#add(block, false)
    }
  }

  /** Results come first, as providers require. */
  messages(): Message[] {
    const results = this.#answers
      .filter(({ call }) => !SPEAKING_TOOLS.has(call.name))
      .map(({ call, content, failed }): Block[] => [
        {
          type: 'tool_result',
          tool_use_id: call.id,
          name: call.name,
          content: content.length ? content : '',
          is_error: failed,
        },
      ])
    const user = (content: Block[]): Message => ({ role: 'user', content })
    const remarks = this.#remarks.map((text) => ({ ...user([{ type: 'text', text }]), metadata: { userRunSpan: 0 } }))
    return [...results.map(user), ...remarks, ...this.#prompts.map(user)]
  }

  #addResult(block: TaskBlock): void {
    const isIts = (call: TaskCall): boolean => call.nativeId === block.tool_use_id
    const answer = this.#answer(isIts) ?? this.#answer(() => true, false)
    if (!answer)
      throw pairingError(this.index, String(block.tool_use_id), 'has a result, but no call is waiting for one')
    this.#open = answer
    const content = asBlocks(block.content)
    for (const part of Array.isArray(content) ? content : []) if (typeof part?.type === 'string') this.#add(part, true)
    answer.failed ||= block.is_error === true
  }

  #add(block: TaskBlock, inResult: boolean): void {
    if (block.type === 'text') this.#addText(parameter(block, 'text'), inResult)
    else this.#attach(imageOf(block) ?? { type: 'other', nativeType: block.type })
  }

  #addText(text: string, inResult: boolean): void {
    // Older extensions put a result's heading and its body in two blocks.
    const isBody = this.#open?.content.length === 0 && !SPEAKING_TOOLS.has(this.#open.call.name)
    if (isBoilerplate(text) && !(isBody && text.startsWith('#'))) return
    const { tool, body } = splitHeading(text)
    if (tool && !inResult) this.#open = this.#answer((call) => call.name === tool)
    // A call can be answered twice, with an error and then with what came of a second try.
    if (tool && this.#open) this.#open.failed = false
    const isSkipped = !tool && !inResult && !isBody && SKIPPED.test(text)
    if (isSkipped) this.#open = this.#answer(() => true, false)
    const isResult = tool !== undefined || inResult || isBody || isSkipped
    // Whatever a file begins with, it is not what a person said.
    const isFile = isResult && this.#open?.call.name === 'read_file' && !body.startsWith('The user ')
    const words = isFile ? undefined : personsWords(body)
    if (words) {
      if (isResult || /^(The user denied|Command is)/.test(words.before)) this.#continueResult(words.before)
      this.#prompts.push(words.blocks)
      this.#open = undefined
    } else if (!isResult && this.#prompts.length && /^(Files attached by|<file_content)/.test(body.trimStart()))
      this.#prompts.at(-1)?.push(...filesIn(body))
    else if (!isResult && REMARK.test(body)) this.#remarks.push(body.trim())
    else if ((tool || isSkipped) && !this.#open) this.#remarks.push(text)
    // What came of the command that a completion may name.
    else if (body.startsWith('Command ') && SPEAKING_TOOLS.has(this.#open?.call.name ?? '')) this.#remarks.push(body)
    else if (!this.#continueResult(body)) this.#prompts.push([{ type: 'text', text: body }])
  }

  /** A result that came as several blocks has no heading. Returns whether there was a call to answer. */
  #continueResult(text: string): boolean {
    this.#open ??= this.#answer((call) => !SPEAKING_TOOLS.has(call.name), false)
    if (!this.#open || !text.trim()) return Boolean(this.#open)
    this.#open.failed ||= FAILURE.test(text) || SKIPPED.test(text)
    this.#open.content.push({ type: 'text', text })
    return true
  }

  #attach(block: Block): void {
    const toResult = this.#open && !SPEAKING_TOOLS.has(this.#open.call.name) ? this.#open.content : undefined
    const target = toResult ?? this.#prompts.at(-1)
    if (target) target.push(block)
    else this.#prompts.push([block])
  }

  /** The answer to the first waiting call that fits or, with `again`, to the last such call that has one already. */
  #answer(fits: (call: TaskCall) => boolean, again = true): Answer | undefined {
    const waiting = this.unanswered.findIndex(fits)
    if (waiting === -1) return again ? this.#answers.findLast(({ call }) => fits(call)) : undefined
    const answer = { call: this.unanswered.splice(waiting, 1)[0] as TaskCall, content: [], failed: false }
    this.#answers.push(answer)
    return answer
  }
}

function imageOf({ type, source }: TaskBlock): Block | undefined {
  const [data, mediaType] = [parameter(source, 'data'), parameter(source, 'media_type')]
  return type === 'image' && data && mediaType ? { type: 'image', data, mediaType } : undefined
}
