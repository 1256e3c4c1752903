import type {
  LoadSessionResponse,
  NewSessionResponse,
  PromptResponse,
  RequestPermissionRequest,
  SessionNotification,
} from '@agentclientprotocol/sdk'
import { OneworksError, toProblem } from '../../protocol/errors.js'
import type { ToolCall } from '../../protocol/events.js'
import type { Problem, Usage } from '../../protocol/values.js'
import type { Connection, PromptEnd, PromptListener } from '../connection.js'
import { unexpectedExit } from '../launch/process.js'
import { NativeSessions } from '../native-sessions.js'
import type { AcpAgent } from './agent.js'
import { AcpPrompt } from './prompt.js'
import { RpcError } from './rpc.js'
import { loginRequired } from './sign-in.js'

/** Cline counts identical calls across prompts, and gives up at the fifth in a row. */
const WORN_AFTER_REPEATS = 3

const AUTH_REQUIRED = -32000
const NOT_FOUND = -32002

/** One Cline session in one ACP process. */
export class AcpConnection implements Connection {
  readonly closed: Promise<Problem>
  #pauseAfterRound = false
  #repeats = { call: '', count: 0 }
  /** Undefined between prompts. */
  #prompt: AcpPrompt | undefined

  private constructor(
    private readonly agent: AcpAgent,
    readonly nativeSessionId: string,
    readonly model: string | undefined,
    private readonly provider: string,
  ) {
    this.closed = agent.process.exited.then((exit) => toProblem(unexpectedExit(exit)))
  }

  /** Loads `nativeId`, or starts a new session when it is null. `provider` is the one that Cline must report. */
  static async open(agent: AcpAgent, nativeId: string | null, provider: string): Promise<AcpConnection> {
    const { cwd, model } = agent.launch.spec
    try {
      const session = await agent.control<Partial<NewSessionResponse> & LoadSessionResponse>(
        nativeId ? 'session/load' : 'session/new',
        { cwd, mcpServers: [], ...(nativeId ? { sessionId: nativeId } : {}) },
      )
      const sessionId = nativeId ?? session.sessionId
      if (!sessionId) throw new RpcError(0, 'it gave no session id')
      agent.nativeIds.add(sessionId)
      const current = (id: string): unknown => session.configOptions?.find((option) => option.id === id)?.currentValue
      if ((current('provider') ?? provider) !== provider) {
        const message = `Cline chose the provider ${current('provider')} in place of ${provider}, so nothing was sent.`
        throw new OneworksError('provider_mismatch', message, 'Run `oneworks adapter verify cline`.')
      }
      // CLINE_MODEL takes only ids from Cline's catalog. This takes any.
      if (model && current('model') !== model) {
        await agent.control('session/set_config_option', { sessionId, configId: 'model', value: model })
      }
      return new AcpConnection(agent, sessionId, model ?? (current('model') as string | undefined), provider)
    } catch (error) {
      throw error instanceof RpcError ? openingError(error, nativeId) : error
    }
  }

  get pid(): number | null {
    return this.agent.process.pid
  }

  get waitingCalls(): ToolCall[] {
    return this.#prompt?.waitingCalls ?? []
  }

  get worn(): boolean {
    return this.#repeats.count >= WORN_AFTER_REPEATS
  }

  async prompt(text: string, listener: PromptListener): Promise<PromptEnd> {
    const { relay, endpoint, servers, spec } = this.agent.launch
    const countRequest = (): void => void (relay || listener.countRequest())
    const prompt: AcpPrompt = new AcpPrompt(listener, servers, spec.cwd, {
      onCall: ({ name, input }) => {
        const call = JSON.stringify([name, input])
        this.#repeats = { call, count: call === this.#repeats.call ? this.#repeats.count + 1 : 1 }
      },
      onRoundOver: () => (listener.onRoundOver() || this.#pauseAfterRound ? this.pause() : countRequest()),
    })
    this.#prompt = prompt
    this.#pauseAfterRound = false
    this.agent.rpc.onCall = (method, params) => {
      const current = (params as { sessionId?: string }).sessionId === this.nativeSessionId ? this.#prompt : undefined
      if (method === 'session/update') current?.update((params as SessionNotification).update)
      if (method !== 'session/request_permission') return undefined
      return current?.ask(params as RequestPermissionRequest) ?? Promise.resolve({ outcome: { outcome: 'cancelled' } })
    }
    endpoint.onCall = (server, tool, input) => prompt.perform(server, tool, input)
    if (relay) relay.serving = listener.relayed
    countRequest()
    try {
      const params = { sessionId: this.nativeSessionId, prompt: [{ type: 'text', text }] }
      const { stopReason } = await this.agent.rpc.request<PromptResponse>('session/prompt', params)
      if (prompt.paused || stopReason === 'end_turn') return prompt.paused ? 'paused' : 'finished'
      if (stopReason === 'cancelled') return 'gave-up'
      throw new OneworksError('turn_stopped', `Cline stopped the turn early: ${stopReason}.`)
    } catch (error) {
      if (!(error instanceof RpcError)) throw error
      if (prompt.paused) return 'paused'
      const loginFailed = error.rpcCode === AUTH_REQUIRED && spec.route.via === 'login'
      throw new OneworksError(
        'cline_error',
        error.message,
        loginFailed ? 'Run `oneworks auth logout`, then sign in again.' : undefined,
      )
    } finally {
      this.#prompt = undefined
      endpoint.onCall = undefined
      if (relay) relay.serving = undefined
      prompt.end()
    }
  }

  pause(): void {
    const { relay } = this.agent.launch
    if (!this.#prompt || this.#prompt.paused) return
    this.#prompt.paused = true
    this.agent.rpc.notify('session/cancel', { sessionId: this.nativeSessionId })
    // Its next request may be on its way already, and must go no further.
    if (relay) relay.serving = undefined
  }

  async openAside(): Promise<{ connection: Connection; forget(): void }> {
    const connection = await AcpConnection.open(this.agent, null, this.provider)
    return { connection, forget: () => this.agent.forget(connection.nativeSessionId) }
  }

  usageSince(time: number): Promise<Usage | null> {
    return new NativeSessions(this.agent.launch.spec.nativeFolder).usageSince(this.nativeSessionId, time)
  }

  /** Cline goes through the waiting calls even after a cancel. It has stored the prompt by then, so a kill loses nothing. */
  cancel(): void {
    if (this.waitingCalls.some(({ kind }) => kind !== 'read' && kind !== 'search')) void this.close(true)
    // Cancelled now, Cline would store a made-up timeout in place of what the call has to say.
    else if (this.#prompt?.atWork) this.#pauseAfterRound = true
    else this.agent.rpc.notify('session/cancel', { sessionId: this.nativeSessionId })
  }

  close(force: boolean): Promise<void> {
    return this.agent.close(force)
  }
}

function openingError(error: RpcError, nativeId: string | null): OneworksError {
  if (error.rpcCode === AUTH_REQUIRED) return loginRequired('login')
  if (!nativeId) return new OneworksError('cline_error', `Cline could not start a session: ${error.message}`)
  const hint = 'The transcript is safe. Use --fork in place of --resume to carry on in a copy that is rebuilt from it.'
  return error.rpcCode === NOT_FOUND
    ? new OneworksError(
        'native_data_missing',
        `Cline's own data for this session (${nativeId}) is missing or damaged.`,
        hint,
      )
    : new OneworksError('native_load_failed', `Cline could not load this session: ${error.message}`, hint)
}
