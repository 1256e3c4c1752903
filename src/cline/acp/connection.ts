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
import type { Connection, TurnListener } from '../connection.js'
import { unexpectedExit } from '../launch/process.js'
import { NativeSessions } from '../native-sessions.js'
import type { AcpAgent } from './agent.js'
import { RpcError } from './rpc.js'
import { loginRequired } from './sign-in.js'
import { AcpTurn } from './turn.js'

const GAVE_UP =
  'Cline does so after six refused or failed tool rounds in a row, or five identical calls. Send another prompt to go on.'

const AUTH_REQUIRED = -32000
const NOT_FOUND = -32002

/** One Cline session in one ACP process. */
export class AcpConnection implements Connection {
  readonly closed: Promise<Problem>
  /** Undefined between turns, which is how the replay of a load is dropped. */
  #turn: AcpTurn | undefined

  private constructor(
    private readonly agent: AcpAgent,
    readonly nativeSessionId: string,
  ) {
    this.closed = agent.process.exited.then((exit) => toProblem(unexpectedExit(exit)))
    agent.rpc.onCall = (method, params) => {
      if (method === 'session/update') this.#turn?.update((params as SessionNotification).update)
      if (method !== 'session/request_permission') return undefined
      return (
        this.#turn?.ask(params as RequestPermissionRequest) ?? Promise.resolve({ outcome: { outcome: 'cancelled' } })
      )
    }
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
      const current = (id: string): unknown => session.configOptions?.find((option) => option.id === id)?.currentValue
      if ((current('provider') ?? provider) !== provider) {
        const message = `Cline chose the provider ${current('provider')} in place of ${provider}, so nothing was sent.`
        throw new OneworksError('provider_mismatch', message, 'Run `oneworks adapter verify cline`.')
      }
      // CLINE_MODEL takes only ids from Cline's catalog. This takes any.
      if (model && current('model') !== model) {
        await agent.control('session/set_config_option', { sessionId, configId: 'model', value: model })
      }
      return new AcpConnection(agent, sessionId)
    } catch (error) {
      throw error instanceof RpcError ? openingError(error, nativeId) : error
    }
  }

  get pid(): number | null {
    return this.agent.process.pid
  }

  get waitingCalls(): ToolCall[] {
    return this.#turn?.waitingCalls ?? []
  }

  async prompt(text: string, listener: TurnListener): Promise<void> {
    const { relay, spec } = this.agent.launch
    const countRequest = (): void => void (relay || listener.countRequest())
    this.#turn = new AcpTurn(listener, spec.cwd, countRequest)
    countRequest()
    try {
      const params = { sessionId: this.nativeSessionId, prompt: [{ type: 'text', text }] }
      const { stopReason } = await this.agent.rpc.request<PromptResponse>('session/prompt', params)
      if (stopReason !== 'end_turn') {
        const hint = stopReason === 'cancelled' ? GAVE_UP : undefined
        throw new OneworksError('turn_stopped', `Cline stopped the turn early: ${stopReason}.`, hint)
      }
    } catch (error) {
      if (!(error instanceof RpcError)) throw error
      const loginFailed = error.rpcCode === AUTH_REQUIRED && spec.route.via === 'login'
      throw new OneworksError(
        'cline_error',
        error.message,
        loginFailed ? 'Run `oneworks auth logout`, then sign in again.' : undefined,
      )
    } finally {
      this.#turn = undefined
    }
  }

  usageSince(time: number): Usage | null {
    return new NativeSessions(this.agent.launch.spec.nativeFolder).usageSince(this.nativeSessionId, time)
  }

  /** Cline goes through the waiting calls even after a cancel. It has stored the prompt by then, so a kill loses nothing. */
  cancel(): void {
    if (this.waitingCalls.some(({ kind }) => kind !== 'read' && kind !== 'search')) void this.close(true)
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
