import type { InitializeResponse } from '@agentclientprotocol/sdk'
import { withDeadline } from '../../platform/abort.js'
import { VERSION } from '../../platform/installation.js'
import { OneworksError } from '../../protocol/errors.js'
import { explainExit } from '../binary/launch-failure.js'
import type { Connection } from '../connection.js'
import type { Launch } from '../launch/launch.js'
import { ClineProcess, unexpectedExit } from '../launch/process.js'
import { effortArguments } from '../launch/route.js'
import { NativeSessions } from '../native-sessions.js'
import { Rpc } from './rpc.js'

const CONTROL_DEADLINE_MS = 20_000

/** A `cline --acp` process, before and apart from any session. The caller applies the gate to `handshake`. */
export class AcpAgent {
  readonly process: ClineProcess
  readonly rpc: Rpc
  readonly handshake: Promise<InitializeResponse>
  /** The sessions that it has had. Asked to load one of them again, it would go on from what it holds in memory. */
  readonly nativeIds = new Set<string>()
  /** The `sessionKey` of its last session, whose files are still staged. */
  served: string | undefined
  /** Gives the session that was opened ahead of time, if that was for this `sessionKey`. There is no second chance. */
  takeBlank: ((key: string | undefined) => Connection | undefined) | undefined
  #started = false

  /** `launch` must be prepared. */
  constructor(readonly launch: Launch) {
    const { route, binary, effort } = launch.spec
    this.process = new ClineProcess(launch, [
      '--acp',
      ...(route.via === 'login' ? [] : ['--provider', route.provider.clineId]),
      ...effortArguments(route, effort),
    ])
    this.rpc = new Rpc(this.process, (exit) => (this.#started ? unexpectedExit(exit) : explainExit(exit, binary.path)))
    this.handshake = this.#initialize()
    // A spare may fail before anyone waits for it.
    this.handshake.catch(() => {})
  }

  /** Any call but a prompt or a sign-in, which may take as long as they need. */
  control<Result>(method: string, params: object): Promise<Result> {
    return withDeadline(this.rpc.request<Result>(method, params), CONTROL_DEADLINE_MS, () => {
      const message = `Cline did not answer ${method} within ${CONTROL_DEADLINE_MS / 1000} s.`
      return new OneworksError('cline_timeout', message, 'Try again; if it happens again, run `oneworks doctor`.')
    })
  }

  /** Deletes a session that is nobody's, now and after the exit, at which Cline writes it once more. */
  forget(nativeId: string): void {
    const remove = (): void => new NativeSessions(this.launch.spec.nativeFolder).remove(nativeId)
    void this.process.exited.then(remove).catch(() => {})
    remove()
  }

  async close(force: boolean): Promise<void> {
    await (force ? this.process.kill() : this.process.end())
  }

  async #initialize(): Promise<InitializeResponse> {
    const params = {
      protocolVersion: 1,
      clientCapabilities: {},
      clientInfo: { name: 'oneworks-cline', version: VERSION },
    }
    const [handshake] = await Promise.all([
      this.control<InitializeResponse>('initialize', params),
      this.launch.relay?.prepare(),
    ])
    this.#started = true
    return handshake
  }
}
