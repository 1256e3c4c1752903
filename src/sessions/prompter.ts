import {
  type AgentEvent,
  type Connection,
  guardMentions,
  type Memory,
  type PromptEnd,
  type ToolReply,
} from '../cline/index.js'
import { imagesIn } from '../platform/attachments.js'
import { OneworksError } from '../protocol/errors.js'
import type { Attachment } from '../protocol/events.js'
import { approvesAll } from '../protocol/modes.js'
import { notice } from '../protocol/notice.js'
import type { Item } from '../protocol/transcript.js'
import { addUsage } from '../protocol/usage.js'
import type { Usage } from '../protocol/values.js'
import { memoryOf, sessionFolders } from './belongings.js'
import { CARRY_ON, compose, type Message } from './briefing.js'
import { Compaction, overflowOf } from './compaction.js'
import type { Connector } from './connector.js'
import { Exchange, type ExchangeOptions } from './exchange.js'
import type { Ending } from './machine.js'
import type { Services } from './services.js'
import type { Setup } from './setup.js'
import type { Turn } from './turn.js'
import type { TurnTools } from './turn-tools.js'

/** A turn that has gone on this long is plainly a long one. */
const SPARE_AFTER_MS = { turnEnded: 150, turnBegan: 5000 }
/** A quick answer is not slowed by work for commands that it will not run. */
const SANDBOX_AFTER_MS = 200
const GAVE_UP =
  'Cline does so after six failed tool rounds in a row, or five identical calls. Send another prompt to go on.'

/** Sends a turn's prompts, each with room for it in the model's context, and hands the model's calls to the tools. */
export class Prompter {
  usage: Usage | null = null
  readonly compaction: Compaction
  readonly #memory: Memory
  readonly #timers: NodeJS.Timeout[]
  #exchange: Exchange | undefined

  constructor(
    private readonly services: Services,
    private readonly turn: Turn,
    private readonly setup: Setup,
    private readonly connector: Connector,
    private readonly tools: TurnTools,
  ) {
    this.#memory = memoryOf(services, turn.session.id)
    this.compaction = new Compaction({
      services,
      turn,
      setup,
      connector,
      memory: this.#memory,
      ask: (text) => this.#askAside(text),
    })
    turn.authority.watchers.add(this.recheck)
    this.#timers = [connector.keepSpare(SPARE_AFTER_MS.turnBegan)]
  }

  /** Whether the turn can be several prompts. */
  get canPause(): boolean {
    return !this.connector.freshOnly
  }

  /** A crash may have come before the hook saw a prompt, so one that got no answer is put to `screen` now. */
  async lostItems(screen: (prompt: string) => Promise<string | undefined>): Promise<Item[]> {
    const items = await this.#memory.lostItems()
    const kept: Item[] = []
    for (const [index, item] of items.entries()) {
      const unanswered = item.kind === 'user' && (items[index + 1]?.kind ?? 'user') === 'user'
      if (!unanswered || !(await screen(item.text))) kept.push(item)
    }
    return kept
  }

  /** Returns when the model has finished, or at a tool boundary where the turn or the context needs a new prompt. */
  async send(message: Message): Promise<PromptEnd> {
    const { turn, services, setup, connector, compaction } = this
    for (const prompt of message.prompts.filter(({ typed }) => typed !== 0))
      prompt.fetched = await turn.root.session.resources?.mcp.expandPrompt(prompt.text, turn.signal)
    let files = message.prompts.flatMap(({ attachments }) => imagesIn(attachments))
    let connection = await connector.connect({ turnId: message.prompts.at(-1)?.turnId ?? '', files })
    await compaction.measure()
    const briefing = { services, setup, turn, memory: this.#memory, roomForLost: compaction.meter.targetBytes }
    if (this.canPause && message.lost)
      this.#timers.push(setTimeout(() => this.tools.prepareSandbox().catch(services.logFault), SANDBOX_AFTER_MS))
    this.#timers.push(setTimeout(() => this.tools.prepareCheckpoints(), SANDBOX_AFTER_MS))
    let { text, delivered } = await compose(message, briefing)
    if (this.canPause && (await compaction.makeRoomFor(text))) connection = await connector.connect()
    for (; ; connection = await connector.connect()) {
      const sentAt = Date.now()
      try {
        const end = await this.#prompt(connection, text, files)
        delivered()
        return end
      } catch (error) {
        if (!overflowOf(error) || !this.canPause || turn.signal.aborted) throw error
        const answered = await compaction.recover(error, text, sentAt)
        if (!answered) continue
        delivered()
        files = []
        ;({ text, delivered } = await compose({ prompts: [], notes: [CARRY_ON] }, briefing))
      }
    }
  }

  interrupt(force: boolean): void {
    this.#exchange?.interrupt(force)
  }

  async finish({ status, error }: Ending): Promise<void> {
    const { session, submission, authority } = this.turn
    const { sessions } = this.services.store
    authority.watchers.delete(this.recheck)
    for (const timer of this.#timers) clearTimeout(timer)
    if (session.cline?.connection) this.connector.keepSpare(SPARE_AFTER_MS.turnEnded)
    // A model that has worked stays the session's, whatever the config says later.
    const { options } = sessions.get(session.id)
    const { model } = this.setup.process.launch
    if (status === 'completed' && model && !options.model)
      sessions.update(session.id, { options: { ...options, model } })
    const answered = session.recorder.flush().items.some(({ kind }) => kind === 'assistant' || kind === 'tool')
    // Only the next load can take back images that the provider refused.
    const withImages = !answered && imagesIn(submission.attachments).length > 0
    if (withImages && error?.code === 'provider_error')
      this.turn.record(
        notice(
          'info',
          'images_dropped',
          'The images of this prompt are left out of later requests, in case they are what was refused.',
        ),
      )
    if (withImages || !session.cline?.connection?.pid) await session.closeCline(!session.cline?.connection)
  }

  async #prompt(connection: Connection, text: string, images: Attachment[]): Promise<PromptEnd> {
    const { turn, tools, compaction } = this
    const mcp = turn.root.session.resources?.mcp
    const revision = mcp?.revision
    const shouldPause = (): boolean =>
      this.canPause && (turn.hasMoreToSay || compaction.meter.full || mcp?.revision !== revision)
    const emit = (event: AgentEvent): void => {
      // Cline connects to MCP servers before it asks the model, so by its first word each has had its chance.
      mcp?.settle()
      const cutShort = event.type === 'tool.ended' && event.status === 'failed' && turn.signal.aborted
      tools.record(cutShort ? { ...event, status: 'interrupted' } : event)
    }
    // With no relay, Cline's file has the provider's count, from the moment that a reply is whole.
    let counted: number | undefined
    const countFromFile = async (): Promise<void> => {
      const tokens = this.setup.process.launch.route.via === 'relay' ? undefined : await this.#memory.lastContext()
      if (tokens && tokens !== counted) compaction.count(tokens)
      counted = tokens
    }
    tools.onResult = (bytes) => compaction.meter.add(bytes)
    const end = await this.#run(text, {
      ...{ connection, images, shouldPause },
      busy: () => tools.busy > 0,
      onContext: (tokens, requestBytes) => compaction.count(tokens, requestBytes),
      onDiscard: () => turn.record({ type: 'reply.discarded' }),
      listener: {
        emit,
        announce: async (call) => {
          await Promise.all([countFromFile(), tools.announce(call)])
        },
        approve: (call) => tools.approve(call),
        perform: (call, target) => tools.perform(call, target).finally(this.recheck),
        callMcp: (target) => tools.callMcp(target),
        onAbandoned: (call) => tools.onAbandoned(call),
        onRoundOver: () => {
          const allRefused = tools.endRound()
          if (!turn.session.steering.length) turn.limits.countRound(allRefused)
          return shouldPause()
        },
      },
    }).finally(() => mcp?.settle())
    if (end === 'finished') await countFromFile()
    if (end !== 'gave-up' || turn.signal.aborted) return end
    // Cline counts repeated calls across prompts, and cannot tell waiting for a job from a loop.
    if (connection.worn && !tools.looping) return 'paused'
    throw new OneworksError('turn_stopped', 'Cline stopped the turn early: cancelled.', GAVE_UP)
  }

  /** A question to the model that is no part of the conversation, and for which no tool runs. */
  async #askAside(text: string): Promise<string> {
    const { turn } = this
    const aside = await (await this.connector.connect()).openAside()
    const refuse = async (): Promise<ToolReply> => ({
      content: [{ type: 'text', text: 'Use no tool: answer in words.' }],
    })
    let [answer, rounds] = ['', 0]
    const startAgain = (): void => {
      answer = ''
    }
    const { prompt } = guardMentions(text, this.setup.session.cwd, () => false, '')
    await this.#run(prompt, {
      connection: aside.connection,
      onDiscard: startAgain,
      listener: {
        ...{
          announce: async () => startAgain(),
          approve: async () => false,
          perform: refuse,
          callMcp: refuse,
          onAbandoned() {},
        },
        emit(event) {
          turn.limits.onActivity()
          if (event.type === 'text') answer += event.text
        },
        onRoundOver: () => ++rounds > 1,
      },
    }).finally(aside.forget)
    turn.signal.throwIfAborted()
    return answer
  }

  async #run(
    text: string,
    options: Omit<ExchangeOptions, 'turn' | 'setup' | 'model' | 'notesFolder'>,
  ): Promise<PromptEnd> {
    const { turn, setup } = this
    const notesFolder = sessionFolders(this.services.layout, turn.session.id).relay
    const exchange = new Exchange({ ...options, turn, setup, notesFolder, model: this.connector.model })
    this.#exchange = exchange
    try {
      return await exchange.run(text)
    } finally {
      this.#exchange = undefined
      this.usage = addUsage(this.usage, exchange.usage)
    }
  }

  /** Cline's own calls are allowed a moment before they run. A new mode or message, or a command in between, may forbid one. */
  readonly recheck = async (): Promise<void> => {
    const { turn } = this
    const connection = turn.session.cline?.connection
    const waiting = connection?.waitingCalls ?? []
    const unasked =
      !this.canPause && approvesAll(turn.submission.options.permissionMode) && !approvesAll(turn.authority.mode)
    if (!unasked && (await this.tools.stillAllowed(waiting).catch(() => false))) return
    turn.cancel('The turn was cancelled: it was about to run tools that are no longer allowed unasked.')
    await connection?.close(true)
  }
}
