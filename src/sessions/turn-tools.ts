import { describeCall, describeResult, type McpTarget, type PromptListener, type ToolReply } from '../cline/index.js'
import { commandEnvironment } from '../exec/toolchains.js'
import { decide } from '../permissions/index.js'
import type { Secrets } from '../platform/secrets.js'
import { OneworksError } from '../protocol/errors.js'
import type { SessionEvent, ToolCall } from '../protocol/events.js'
import { Approvals, type Verdict } from '../tools/approvals.js'
import { Pipeline } from '../tools/pipeline.js'
import { agentTool } from '../tools/spawn-agent.js'
import type { Delegation, ToolContext, ToolResult } from '../tools/tool.js'
import type { Authority } from './authority.js'
import type { Resources } from './resources.js'
import type { Setup } from './setup.js'

export type ToolsOptions = Pick<ToolContext, 'signal' | 'impatient' | 'delegate'> & {
  setup: Setup
  resources: Resources
  authority: Authority
  turnNumber: number
  secrets: Secrets
  /** Set in a sub-agent. */
  agent: Omit<Delegation, 'task'> | undefined
  record(event: SessionEvent): boolean
  /** Why no further call may begin, if so. */
  halted(): string | undefined
}

const MOST_REPEATS = 5

/** Puts the calls that Cline passes on through the pipeline, and keeps what the model has yet to be told about them. */
export class TurnTools implements Pick<PromptListener, 'announce' | 'approve' | 'perform' | 'callMcp' | 'onAbandoned'> {
  /** Calls that are being decided or performed. */
  busy = 0
  /** Told how much each result adds to the model's context. */
  onResult: (bytes: number) => void = () => {}
  /** Settles once hooks have heard of every call so far. */
  hooksDone: Promise<unknown> = Promise.resolve()
  readonly #open = new Map<string, ToolCall>()
  readonly #round: ToolResult['status'][] = []
  #repeats = { call: '', count: 0 }
  readonly #approvals: Approvals
  readonly #pipeline: Pipeline
  readonly #verdicts = new WeakMap<ToolCall, Verdict>()
  readonly #results = new WeakMap<ToolCall, Promise<ToolResult>>()
  readonly #untold: Promise<string>[] = []

  constructor(private readonly options: ToolsOptions) {
    const { setup, resources, authority, agent, signal, halted, turnNumber } = options
    const record = (event: SessionEvent): boolean => this.record(event)
    const { cwd } = setup.session
    this.#approvals = new Approvals({
      record,
      halted: ({ name }) => {
        if (agent?.tools && !agent.tools.includes(name.toLowerCase()) && name !== 'jobs')
          return `${agent.name} may use only ${agent.tools.join(', ')}.`
        // Cline reads a skill as it is asked for, and a command may have put a link in its place.
        if (name === 'skills' && JSON.stringify(setup.selectAssets().skills) !== JSON.stringify(setup.assets.skills))
          return 'The skills have changed during this turn. They can be loaded in the next.'
        return halted()
      },
      policy: () => authority.policy(),
      revision: () => authority.revision,
      preToolUse: async ({ callId, name, input }) => {
        return resources.hook('PreToolUse', { toolCallId: callId, toolName: name, toolInput: input }, signal)
      },
      ask: (request, settled) => authority.ask({ ...request, ...(agent && { agent: agent.name }) }, settled, signal),
    })
    let environment: ReturnType<typeof commandEnvironment> | undefined
    const context: ToolContext = {
      ...options,
      record,
      agents: new Map(setup.assets.agents.map((definition) => [agentTool(definition.name), definition])),
      cwd,
      callerEnv: setup.callerEnv,
      shell: resources.shell,
      commandWaitSeconds: setup.settings.sessions.commandWaitSeconds,
      scrubbed: setup.scrubbed.removed,
      ask: (request) => authority.requests.ask(request),
      commandEnvironment: async (reach) => {
        const { agentHome } = authority.policy()
        environment ??= commandEnvironment({
          scrubbed: setup.scrubbed,
          callerEnv: setup.callerEnv,
          cwd,
          folder: resources.folder,
          agentHome,
        })
        return (await environment)(reach)
      },
    }
    this.#pipeline = new Pipeline({
      context,
      approvals: this.#approvals,
      checkpoints: resources.checkpoints,
      turnNumber,
    })
  }

  /** Whether the model keeps making one call, other than to wait for a job. */
  get looping(): boolean {
    return this.#repeats.count >= MOST_REPEATS
  }

  /** Every event of a call passes here, whoever performs it. */
  record(event: SessionEvent): boolean {
    const { resources, signal } = this.options
    if (event.type === 'tool.called') {
      const { call } = event
      const signature = JSON.stringify([call.name, call.input])
      this.#repeats = {
        call: signature,
        count: signature === this.#repeats.call && call.name !== 'jobs' ? this.#repeats.count + 1 : 1,
      }
      this.#open.set(call.callId, call)
    }
    const call = event.type === 'tool.ended' && this.#open.get(event.callId)
    if (call) {
      const { callId, status, output } = event
      this.#open.delete(callId)
      this.#round.push(status)
      // The model gets only a part of a command's output.
      this.onResult(
        call.kind === 'execute'
          ? Math.min(Buffer.byteLength(output), 8000 * call.subjects.length)
          : Buffer.byteLength(output),
      )
      const input = {
        toolCallId: callId,
        toolName: call.name,
        toolInput: call.input,
        toolResponse: output,
        isError: status !== 'completed',
      }
      if (status !== 'rejected')
        this.hooksDone = this.hooksDone.then(() => resources.hook('PostToolUse', input, signal))
    }
    return this.options.record(event)
  }

  /** Returns whether every call since the last round was refused. */
  endRound(): boolean {
    const round = this.#round.splice(0)
    return round.length > 0 && round.every((status) => status === 'rejected')
  }

  get hasUntold(): boolean {
    return this.#untold.length > 0
  }

  /** Settles once no call is being performed. */
  get idle(): Promise<unknown> {
    return this.#pipeline.idle
  }

  /** Waits for the calls that Cline stopped waiting for. */
  takeUntold(): Promise<string[]> {
    return Promise.all(this.#untold.splice(0))
  }

  /** A first look at a large tree takes a while, so it is taken while the model thinks. */
  async prepareSandbox(): Promise<void> {
    const { authority, resources } = this.options
    const { rights } = await decide(describeCall('', 'run_commands', 'true'), authority.policy())
    if (rights) resources.shell.prepare(rights)
  }

  prepareCheckpoints(): void {
    const { authority, resources } = this.options
    if (authority.policy().mode !== 'plan') resources.checkpoints.prepare()
  }

  announce(call: ToolCall): Promise<void> {
    return this.#pipeline.announce(call)
  }

  /** Cline tells the model only that "the user rejected" such a call, so the reason follows in a prompt of its own. */
  async approve(call: ToolCall): Promise<boolean> {
    const verdict = await this.#whileBusy(this.#approvals.decide({ call }))
    this.#verdicts.set(call, verdict)
    if (verdict.words) this.#untold.push(Promise.resolve(`${about(call)}: ${verdict.words}`))
    return verdict.allowed
  }

  async perform(call: ToolCall, mcp?: McpTarget): Promise<ToolReply> {
    let mcpReply: ToolReply | undefined
    const tool =
      mcp &&
      (async (): Promise<ToolResult> => {
        mcpReply = await this.callMcp(mcp)
        return describeResult(mcpReply, false)
      })
    const performing = this.#whileBusy(this.#pipeline.perform(call, { tool }))
    this.#results.set(call, performing)
    const { status, output, reply } = await performing
    if (mcpReply && !reply) return mcpReply
    const text = reply ?? (output || (status === 'interrupted' ? 'It was interrupted.' : 'Done.'))
    // Taking colour codes out can join the halves of a secret.
    return {
      content: [{ type: 'text', text: this.options.secrets.redact(text) }],
      ...(status !== 'completed' && { isError: true }),
    }
  }

  /** A person's own command needs nobody's approval, and has their own rights. */
  async runOwn(call: ToolCall): Promise<ToolResult> {
    const granted: Verdict = { allowed: true, by: 'user', reason: 'You ran it yourself.', rights: null }
    await this.announce(call)
    this.options.record({
      type: 'tool.decided',
      callId: call.callId,
      allowed: true,
      by: granted.by,
      reason: granted.reason,
    })
    return this.#pipeline.perform(call, { granted })
  }

  async callMcp({ server, tool, input }: McpTarget): Promise<ToolReply> {
    const offer = this.options.resources.mcp.offers.find(({ name }) => name === server)
    if (!offer) throw new OneworksError('mcp_failed', `The MCP server ${server} is no longer connected.`)
    return offer.call(tool, input, this.options.signal)
  }

  onAbandoned(call: ToolCall): void {
    const told = this.#results
      .get(call)
      ?.then(({ reply, output }) => `${about(call)} was seen through after all. Its result:\n${reply ?? output}`)
    if (told) this.#untold.push(told)
  }

  /** Whether each of Cline's own calls that waits its turn would still be allowed. */
  async stillAllowed(waiting: ToolCall[]): Promise<boolean> {
    const verdicts = waiting.map((call) => this.#approvals.stands(call, this.#verdicts.get(call) as Verdict))
    return (await Promise.all(verdicts)).every(Boolean)
  }

  #whileBusy<T>(work: Promise<T>): Promise<T> {
    this.busy += 1
    return work.finally(() => {
      this.busy -= 1
    })
  }
}

function about({ name, subjects }: ToolCall): string {
  return `Your ${name} call${subjects.length ? ` (${subjects.join(', ').slice(0, 200)})` : ''}`
}
