import { resolve } from 'node:path'
import { type Decision, decide, mayRead, onlyLooks, type PolicyContext } from '../permissions/index.js'
import type { Rights } from '../permissions/rights.js'
import type { Answer, EventOf, Request, SessionEvent, ToolCall } from '../protocol/events.js'

export type Verdict = Pick<EventOf<'tool.decided'>, 'allowed' | 'by' | 'reason'> & {
  rights: Rights | null
  /** For the model: why it was refused, or what the person said as they allowed it. */
  words?: string
  /** That of the mode and the rules under which it was given. */
  revision?: number
}

type Case = {
  call: ToolCall
  needsMore?: string
  beyondRules?: boolean
  /** It is going to fail, so a person is asked only if that could tell the model something guarded. */
  hopeless?: boolean
  /** Hooks have let it through already. */
  hooked?: boolean
}
type Approval = Extract<Request, { kind: 'approval' }>

/** What deciding needs from the turn. */
export type Authority = {
  /** The mode and the rules as they are now. */
  policy(): PolicyContext
  /** Counts their changes. */
  revision(): number
  /** Why the call may not begin, whatever the rules say. */
  halted(call: ToolCall): string | undefined
  /** Returns why a hook blocks the call. */
  preToolUse(call: ToolCall): Promise<string | undefined>
  /** `settled` is tried whenever the mode or the rules change, and closes the request with the answer that it gives. */
  ask(request: Approval, settled: () => Promise<Answer | undefined>): Promise<Answer | null | 'nobody'>
  record(event: SessionEvent): boolean
}

/** Decides the calls of one turn: the mode and the rules first, then hooks, then a person. */
export class Approvals {
  constructor(private readonly authority: Authority) {}

  mayRead(paths: string[]): boolean {
    const policy = this.authority.policy()
    return paths.every((path) => mayRead(resolve(policy.cwd, path), policy))
  }

  onlyLooks(call: ToolCall): boolean {
    return onlyLooks(call, this.authority.policy())
  }

  /** A call is allowed only once that is in the log. */
  async decide(item: Case): Promise<Verdict> {
    const judged = await this.#judge(item).catch((error) =>
      refused('policy', `It could not be judged: ${error.message}`),
    )
    const halted = this.authority.halted(item.call)
    const verdict = halted ? refused('policy', halted) : judged
    const { allowed, by, reason } = verdict
    if (item.hopeless && allowed && by !== 'user') return verdict
    const recorded = this.authority.record({ type: 'tool.decided', callId: item.call.callId, allowed, by, reason })
    return recorded ? verdict : refused('policy', 'The decision could not be recorded.')
  }

  /** Whether the mode, the rules or the person's wish have changed since a verdict, so that it must be given afresh. */
  async outdated(call: ToolCall, verdict: Verdict): Promise<boolean> {
    if (this.authority.halted(call)) return true
    return verdict.by === 'user' ? !(await this.stands(call, verdict)) : verdict.revision !== this.authority.revision()
  }

  /** Whether a call would still be allowed, under the mode and on the disk as they are now. A read is never halted. */
  async stands(call: ToolCall, verdict: Verdict): Promise<boolean> {
    if (call.kind !== 'read' && call.kind !== 'search' && this.authority.halted(call)) return false
    const { action } = await decide(call, this.authority.policy())
    return action === 'allow' || (action === 'ask' && verdict.by === 'user')
  }

  async #judge(item: Case): Promise<Verdict> {
    const { call, needsMore, beyondRules, hopeless } = item
    const { authority } = this
    const halted = authority.halted(item.call)
    if (halted) return refused('policy', halted)
    const judge = (): Promise<Decision> =>
      decide(call, authority.policy(), { needsMore: needsMore !== undefined, beyondRules })
    const [{ mode }, revision] = [authority.policy(), authority.revision()]
    const decision = await judge()
    if (decision.action === 'deny') return byPolicy(decision)
    const blocked = item.hooked ? undefined : await authority.preToolUse(call)
    if (blocked) return refused('hook', blocked, `A hook blocked this call: ${blocked}`)
    if (authority.revision() !== revision) return this.#judge({ ...item, hooked: true })
    if (hopeless && !decision.guardedRead)
      return { allowed: true, by: 'policy', reason: 'It changes nothing by itself.', rights: null }
    if (decision.action === 'allow') return { ...byPolicy(decision), revision }

    const { remember, suggested, modes } = decision
    const reason = needsMore ?? decision.reason
    let settledBy: Verdict | undefined
    const answer = await authority.ask({ kind: 'approval', call, reason, remember, suggested, modes }, async () => {
      // A switch to `auto` gives the sandbox what a read-only try lacked.
      const switched = authority.policy().mode !== mode && modes.includes(authority.policy().mode)
      const current = authority.revision()
      const latest = await (switched ? decide(call, authority.policy()) : judge())
      if (latest.action === 'ask') return undefined
      settledBy = { ...byPolicy(latest), revision: current }
      return { decision: latest.action }
    })
    if (answer === 'nobody')
      return refused(
        'nobody',
        `${reason} There was nobody to ask.`,
        `This call was not run. It needs the user's approval, and nobody is there to give it. ${reason}`,
      )
    if (!answer || !('decision' in answer)) return refused('policy', 'It was not approved in time.')
    if (settledBy?.allowed === (answer.decision === 'allow')) return settledBy
    const verdict = byPerson(answer, remember.length > 0 || answer.rules !== undefined, decision.approvedRights)
    // A stricter mode or a new deny rule may have come between the question and the answer.
    const latest = verdict.allowed ? await judge() : undefined
    return latest?.action === 'deny' ? byPolicy(latest) : verdict
  }
}

function byPolicy({ action, reason, rights }: Decision): Verdict {
  return action === 'allow' ? { allowed: true, by: 'policy', reason, rights } : refused('policy', reason)
}

function byPerson(answer: Extract<Answer, { decision: unknown }>, remembered: boolean, rights: Rights | null): Verdict {
  const scope = remembered && answer.scope && answer.scope !== 'once' ? `for this ${answer.scope}` : 'once'
  const said = answer.reason?.trim()
  const told = (sentence: string): string => (said ? `${sentence}: ${said}` : `${sentence}.`)
  if (answer.decision === 'deny')
    return refused('user', told(`You denied it ${scope}`), told('The user rejected this call'))
  return {
    allowed: true,
    by: 'user',
    reason: told(`You allowed it ${scope}`),
    rights,
    words: said && told('The user allowed this call, and said'),
  }
}

function refused(by: Verdict['by'], reason: string, words = `This call was not run. ${reason}`): Verdict {
  return { allowed: false, by, reason, rights: null, words }
}
