import { addProjectRules } from '../config/edit.js'
import type { PolicyContext } from '../permissions/context.js'
import { decide } from '../permissions/policy.js'
import { userHome } from '../platform/paths.js'
import type { Answer, EventOf, ToolCall } from '../protocol/events.js'
import type { RuleLists } from '../protocol/modes.js'
import type { LiveSession } from './live-session.js'
import type { Plan } from './plan.js'
import type { Services } from './services.js'
import type { Turn } from './turn.js'

type Verdict = Pick<EventOf<'tool.decided'>, 'allowed' | 'by' | 'reason'>
const TURN_OVER: Verdict = { allowed: false, by: 'policy', reason: 'The turn ended before it was approved.' }

/** Decides the tool calls of one turn: the policy first, then hooks, then a person. */
export class Approvals {
  /** The config's rules as the turn began, and the answers given for the project since. */
  readonly #projectRules: RuleLists
  /** The calls that a person decided. */
  readonly #answered = new WeakSet<ToolCall>()

  constructor(
    private readonly services: Services,
    private readonly live: LiveSession,
    private readonly plan: Plan,
    private readonly turn: Turn,
  ) {
    const { allow, ask, deny } = plan.settings.permissions
    this.#projectRules = { allow: [...allow], ask: [...ask], deny: [...deny] }
  }

  context(): PolicyContext {
    const { rules: own, cwd, project } = this.services.store.sessions.get(this.live.sessionId)
    const { allow, ask, deny } = this.#projectRules
    const mode = this.turn.submission.options.permissionMode
    return {
      mode,
      rules: { allow: [...allow, ...own.allow], ask, deny: [...deny, ...own.deny] },
      cwd,
      project,
      userHome: userHome(this.plan.callerEnv),
      agentHome: this.live.home,
      oneworksHome: this.services.layout.home,
      pluginFiles: this.live.pluginFiles,
      subagents: this.live.allowsSubagents(this.plan, mode),
    }
  }

  /** A call runs only once its approval is in the log. */
  async approve(call: ToolCall): Promise<boolean> {
    const judged = await this.#judgeUnderLatestMode(call).catch((error): Verdict => {
      this.services.logFault(error)
      return { allowed: false, by: 'policy', reason: `It could not be judged: ${(error as Error).message}` }
    })
    const verdict = this.turn.signal.aborted ? TURN_OVER : judged
    return this.turn.record({ type: 'tool.decided', callId: call.callId, ...verdict }) && verdict.allowed
  }

  /** Whether a call that was allowed, and has yet to begin, would not be under the mode that holds now. */
  get outdated(): boolean {
    return this.live.connection?.waitingCalls.some((call) => !this.#stillAllowed(call)) ?? false
  }

  /** The mode can be switched while a hook or a person is waited for. */
  async #judgeUnderLatestMode(call: ToolCall): Promise<Verdict> {
    const { options } = this.turn.submission
    const mode = options.permissionMode
    const verdict = await this.#judge(call)
    if (verdict.by === 'user') this.#answered.add(call)
    const stands = options.permissionMode === mode || !verdict.allowed || this.#stillAllowed(call)
    return stands ? verdict : this.#judgeUnderLatestMode(call)
  }

  #stillAllowed(call: ToolCall): boolean {
    const { action } = decide(call, this.context())
    return action === 'allow' || (action === 'ask' && this.#answered.has(call))
  }

  async #judge(call: ToolCall): Promise<Verdict> {
    const { action, reason, remember } = decide(call, this.context())
    if (action === 'deny') return { allowed: false, by: 'policy', reason }
    const blocked = await this.live.hook(
      'PreToolUse',
      { toolCallId: call.callId, toolName: call.name, toolInput: call.input },
      this.turn,
    )
    if (blocked) return { allowed: false, by: 'hook', reason: blocked }
    if (action === 'allow') return { allowed: true, by: 'policy', reason }
    if (this.turn.submission.unattended) {
      this.turn.unapproved = {
        code: 'approval_required',
        message: 'A tool needed approval and there was nobody to ask, so it was rejected.',
        hint: `${remember.length ? `Allow it with the rule ${remember.join(' and ')}, or choose` : 'Choose'} a --permission-mode, or run in a terminal.`,
      }
      return { allowed: false, by: 'nobody', reason: `${reason} There was nobody to ask.` }
    }
    const answer = await this.turn.requests.ask({ kind: 'approval', call, reason, remember }, (given) =>
      this.#remember(given, remember),
    )
    if (!answer || !('decision' in answer)) return TURN_OVER
    const scope = remember.length && answer.scope && answer.scope !== 'once' ? `for this ${answer.scope}` : 'once'
    const allowed = answer.decision === 'allow'
    return { allowed, by: 'user', reason: `You ${allowed ? 'allowed' : 'denied'} it ${scope}.` }
  }

  #remember(answer: Answer, rules: string[]): void {
    if (!('decision' in answer) || rules.length === 0) return
    const { decision: list, scope } = answer
    const { sessions } = this.services.store
    const record = sessions.get(this.live.sessionId)
    if (scope === 'session')
      sessions.update(record.id, { rules: { ...record.rules, [list]: [...record.rules[list], ...rules] } })
    if (scope !== 'project') return
    addProjectRules(record.cwd, this.plan.callerEnv, list, rules)
    this.#projectRules[list].push(...rules)
  }
}
