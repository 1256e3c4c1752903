import { Pacer } from '../platform/pacer.js'
import { OneworksError, toProblem } from '../protocol/errors.js'
import type { ToolCall } from '../protocol/events.js'
import type { Checkpoints } from '../workspace/index.js'
import type { Approvals, Verdict } from './approvals.js'
import { askQuestion } from './ask-question.js'
import { edit } from './edit.js'
import { fetchWeb } from './fetch-web.js'
import { jobs } from './jobs.js'
import { runCommands } from './run-commands.js'
import { spawnAgent } from './spawn-agent.js'
import { type Action, type HostTool, type ToolContext, type ToolResult, withoutWrites } from './tool.js'

const BY_NAME = new Map([
  ['jobs', jobs],
  ['ask_question', askQuestion],
])
const BY_KIND: Partial<Record<ToolCall['kind'], HostTool>> = {
  execute: runCommands,
  edit,
  fetch: fetchWeb,
  think: spawnAgent,
}
/** A file that changes again each time that an edit of it is worked out. */
const MOST_ATTEMPTS = 200

export type PipelineOptions = {
  context: ToolContext
  approvals: Approvals
  checkpoints: Checkpoints
  /** The turn that checkpoints are filed under. */
  turnNumber: number
}

/** Every call with an effect passes here: understand → decide → checkpoint → perform → record. */
export class Pipeline {
  /** Calls are performed in the order that the model made them, even if Cline has stopped waiting for one. */
  #latest: Promise<unknown> = Promise.resolve()

  constructor(private readonly options: PipelineOptions) {}

  /** Settles once no call is being performed. */
  get idle(): Promise<unknown> {
    return this.#latest
  }

  /** Records that the model made a call. An edit is shown against its file, if that is free to read. */
  async announce(call: ToolCall): Promise<void> {
    const { context, approvals } = this.options
    const readable = call.kind === 'edit' && approvals.mayRead(call.subjects)
    const pacer = new Pacer()
    const action = readable ? await attempt(edit, call, context) : undefined
    if (action) await pacer.pause()
    context.record({ type: 'tool.called', call: action && 'call' in action ? action.call : call })
  }

  /** Never rejects. `tool` is for a call that is none of the host's own, and `granted` for a person's own command. */
  perform(
    call: ToolCall,
    { tool, granted }: { tool?: () => Promise<ToolResult>; granted?: Verdict } = {},
  ): Promise<ToolResult> {
    const { context } = this.options
    const performed = this.#latest.then(async () => {
      const hostTool = tool ? () => withoutWrites(call, tool) : (BY_NAME.get(call.name) ?? BY_KIND[call.kind])
      const result = await this.#carryOut(call, hostTool, granted).catch((error) => failure(error, context.signal))
      const { reply: _, ...ending } = result
      context.record({ type: 'tool.ended', callId: call.callId, ...ending })
      return result
    })
    this.#latest = performed
    return performed
  }

  async #carryOut(call: ToolCall, tool: HostTool | undefined, granted?: Verdict): Promise<ToolResult> {
    const { context, approvals, checkpoints, turnNumber } = this.options
    if (!tool) throw new OneworksError('usage', `There is no tool named ${call.name}.`)
    await checkpoints.settled()
    let next: Action | Error | ToolResult = await attempt(tool, call, context)
    let verdict = granted
    for (let attempts = 0; !('status' in next); attempts++) {
      if (attempts === MOST_ATTEMPTS)
        throw new OneworksError('edit_failed', 'The file keeps changing, so nothing was written.')
      if (next instanceof Error) {
        // Why it cannot be done may tell what a file holds, so it is said only if that file may be read.
        const refusal = await approvals.decide({ call, hopeless: true, hooked: attempts > 0 })
        if (refusal.allowed) throw next
        return rejection(refusal)
      }
      const action: Action = next
      if (!verdict || (attempts > 0 && !action.approvedAlready))
        verdict = await approvals.decide({ ...action, hooked: attempts > 0 })
      const given = verdict
      const { rights } = given
      if (!given.allowed) return rejection(given, action.soFar)
      // A checkpoint takes time, in which the person may have said stop or switched the mode.
      const perform = async (): Promise<ToolResult | Action> => {
        const outdated = !granted && (await approvals.outdated(call, given))
        context.signal.throwIfAborted()
        return outdated ? { ...action, approvedAlready: false } : action.perform(rights)
      }
      // What a person does themselves is not the agent's to undo.
      const scope = granted || approvals.onlyLooks(action.call) ? undefined : action.writes(rights)
      next = await (scope ? checkpoints.around(turnNumber, scope, perform) : perform())
    }
    return verdict?.words ? { ...next, reply: `${verdict.words}\n\n${next.reply ?? next.output}` } : next
  }
}

async function attempt(tool: HostTool, call: ToolCall, context: ToolContext): Promise<Action | Error> {
  try {
    return await tool(call, context)
  } catch (error) {
    return error as Error
  }
}

function rejection({ words }: Verdict, soFar?: ToolResult): ToolResult {
  if (!soFar) return { status: 'rejected', output: '', reply: words }
  return {
    status: 'failed',
    output: soFar.output,
    reply: `${words}\n\nOnly this much of it ran:\n${soFar.reply ?? soFar.output}`,
  }
}

function failure(error: unknown, signal: AbortSignal): ToolResult {
  if (signal.aborted) return { status: 'interrupted', output: '' }
  const { message, hint } = toProblem(error)
  return { status: 'failed', output: hint ? `${message} ${hint}` : message }
}
