import { randomUUID } from 'node:crypto'
import { LIMITS } from '../protocol/limits.js'
import { approvesAll } from '../protocol/modes.js'
import { addUsage } from '../protocol/usage.js'
import type { Usage } from '../protocol/values.js'
import type { Delegation } from '../tools/tool.js'
import { cancelled } from './endings.js'
import type { Ending } from './machine.js'
import type { Services } from './services.js'
import type { Session } from './session.js'
import type { Turn } from './turn.js'

/** How a sub-agent's turn ended. */
export type Report = { ending: Ending; text: string; usage: Usage | null }

/** The sub-agents of one turn. Each is a child session with one turn, under its parent's authority and resources. */
export class Subagents {
  usage: Usage | null = null
  readonly #running = new Set<Session>()
  /** In the root turn, these count all its descendants. */
  readonly #headcount = { started: 0, running: 0 }

  constructor(
    private readonly services: Services,
    private readonly turn: Turn,
  ) {}

  async run(callId: string, wanted: Delegation): Promise<{ completed: boolean; text: string }> {
    const { turn } = this
    const { session } = turn
    const allowed = turn.parent?.agent.tools
    const agent = { ...wanted, tools: wanted.tools?.filter((tool) => allowed?.includes(tool) ?? true) ?? allowed }
    const { callerEnv } = turn.submission
    const options = { ...turn.submission.options, permissionMode: turn.authority.mode }
    const headcount = turn.root.subagents.#headcount
    if (headcount.started >= LIMITS.agentsInATurn || headcount.running >= LIMITS.agentsAtOnce) {
      const text = `Not started: a turn may start ${LIMITS.agentsInATurn} sub-agents, and run ${LIMITS.agentsAtOnce} at once.`
      return { completed: false, text }
    }
    const { sessions } = this.services.store
    const { cwd, project, origin, rules, facts } = sessions.get(session.id)
    const systemPrompt = [options.systemPrompt, agent.systemPrompt].filter(Boolean).join('\n\n') || undefined
    const own = { ...options, systemPrompt, model: agent.model ?? options.model }
    // Continued by itself later, it has the parent's deny rules, and nothing that was allowed only there.
    const { id } = sessions.create({
      ...{ cwd, project, parentId: session.id, title: agent.name, origin: origin === 'demo' ? origin : 'live' },
      options: { ...own, permissionMode: approvesAll(own.permissionMode) ? undefined : own.permissionMode },
      rules: { ...rules, allow: [] },
      facts: { agent: { name: agent.name, depth: (facts.agent?.depth ?? 0) + 1 } },
    })
    session.recorder.record({ type: 'agent', callId, name: agent.name, childId: id })

    const child = session.neighbours.get(id)
    const submission = {
      turnId: randomUUID(),
      text: agent.task,
      typed: 0,
      attachments: [],
      callerEnv,
      options: own,
      questions: false,
    }
    headcount.started += 1
    headcount.running += 1
    this.#running.add(child)
    const { ending, text, usage } = await new Promise<Report>((onEnd) =>
      child.submit(submission, { turn, agent, onEnd }),
    )
    this.#running.delete(child)
    headcount.running -= 1
    this.usage = addUsage(this.usage, usage)
    await child.shutDown('stop', cancelled('The sub-agent has reported.'))
    const completed = ending.status === 'completed'
    return {
      completed,
      text: completed ? text : `The sub-agent did not finish. ${ending.error?.message}\n${text}`.trim(),
    }
  }

  stop(reason: string, force = false): void {
    for (const child of this.#running) void child.shutDown(force ? 'kill' : 'stop', cancelled(reason))
  }
}
