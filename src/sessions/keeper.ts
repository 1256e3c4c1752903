import { locateBinary } from '../cline/binary/locate.js'
import { abortable } from '../platform/abort.js'
import { imagesIn } from '../platform/attachments.js'
import type { SessionEvent } from '../protocol/events.js'
import { notice } from '../protocol/notice.js'
import type { Problem, Usage } from '../protocol/values.js'
import { isAnswer } from './account.js'
import { endingFor } from './endings.js'
import { exchange } from './exchange.js'
import { cannot, checkFreshOnly, notResumable } from './fresh-only.js'
import { LiveSession } from './live-session.js'
import type { Ending } from './machine.js'
import type { Plan } from './plan.js'
import type { Services } from './services.js'
import type { Turn } from './turn.js'

type Owner = { record(event: SessionEvent): void; onExit(error: Problem): void }

/** The slow half of a runner: it keeps a process that suits each turn, and talks to it. */
export class Keeper {
  live: LiveSession | undefined
  /** That of the latest turn. The live process may have been started under an earlier one. */
  #plan: Plan | undefined
  #connecting: Promise<unknown> = Promise.resolve()

  constructor(
    private readonly services: Services,
    private readonly sessionId: string,
    private readonly owner: Owner,
  ) {}

  get idleMs(): number {
    return (this.#plan?.settings.sessions.idleSeconds ?? 0) * 1000
  }

  /** Keeps the live process if it suits the turn, and otherwise replaces it. */
  connect(turn: Turn): Promise<void> {
    const connecting = this.#connect(turn)
    this.#connecting = connecting.catch(() => {})
    return connecting
  }

  /** Never rejects. `close` says that the process cannot take another turn. */
  async prompt(turn: Turn): Promise<{ ending: Ending; close: boolean }> {
    const [live, plan] = [this.live as LiveSession, this.#plan as Plan]
    const completed = (): Ending => ({ status: 'completed', error: turn.unapproved })
    const ending = await exchange(this.services, live, plan, turn).then(completed, endingFor)
    // Only the next load can take images back.
    const unansweredImages = imagesIn(turn.submission.attachments).length > 0 && !turn.transcript.items.some(isAnswer)
    return { ending, close: unansweredImages || live.pid === null }
  }

  /** The usage of a turn that is ending. A model that has worked stays the session's, whatever the config says later. */
  account(turn: Turn, { status }: Ending): Usage | null {
    const { sessions } = this.services.store
    try {
      const { options } = sessions.get(this.sessionId)
      const model = this.live?.plan.launch.model
      if (status === 'completed' && model && !options.model)
        sessions.update(this.sessionId, { options: { ...options, model } })
      return this.live?.connection?.usageSince(turn.startedAt) ?? null
    } catch (error) {
      this.services.logFault(error)
      return null
    }
  }

  keepSpare(): void {
    if (!this.#plan) return
    const { cwd, project, origin, options } = this.#plan.session
    const likeThis = { cwd, project, origin, options: { model: options.model, clineVersion: options.clineVersion } }
    this.services.spares.keep(likeThis, this.#plan.callerEnv).catch(this.services.logFault)
  }

  /** Never rejects. The turn that was connecting, if any, must have been interrupted. */
  async close(reason: string, force: boolean): Promise<void> {
    await this.#connecting
    await this.live?.close(reason, force).catch(this.services.logFault)
    this.live = undefined
  }

  async #connect(turn: Turn): Promise<void> {
    const { services, sessionId } = this
    const { layout } = services
    const { signal, submission } = turn
    const { options, callerEnv: env } = submission
    const session = { ...services.store.sessions.get(sessionId), options }
    if (session.freshOnly) throw notResumable(session.freshOnly)
    const plan = services.plan(session, env)
    const onProgress = (text: string): void => void turn.record(notice('info', 'installing', text))
    const binary = await locateBinary(plan.settings.cli, {
      layout,
      env,
      version: options.clineVersion,
      onProgress,
      signal,
    })
    const checkedMode = options.permissionMode
    const freshOnly = await abortable(checkFreshOnly(session, plan, binary, checkedMode, layout), signal)
    this.#plan = plan
    // Images reach Cline only through a load.
    if (this.live?.fits(plan, binary, options.permissionMode) && imagesIn(submission.attachments).length === 0) return
    await this.live?.close('restart', false)
    signal.throwIfAborted()
    const live = new LiveSession(services, sessionId, plan, binary, this.owner.record)
    this.live = live
    await live.open(turn, freshOnly)
    if (freshOnly && options.permissionMode !== checkedMode) throw cannot(freshOnly, 'change its mode')
    void live.connection?.closed.then((error) => this.live === live && this.owner.onExit(error))
  }
}
