import { guardMentions, type Memory, retell, routeSecrets } from '../cline/index.js'
import { mayRead } from '../permissions/index.js'
import { withTextFiles } from '../platform/attachments.js'
import { isDistinctive, Secrets } from '../platform/secrets.js'
import type { SessionEvent } from '../protocol/events.js'
import { notice } from '../protocol/notice.js'
import type { Item } from '../protocol/transcript.js'
import type { Services } from './services.js'
import type { Setup } from './setup.js'
import type { Submission } from './submission.js'
import type { Turn } from './turn.js'

const PLANNING =
  'You are in plan mode. Read, search and think, then propose a plan. Change nothing: edits will be refused.'
const PLANNING_OVER = 'Plan mode has ended. You may edit files and run commands again.'
export const CARRY_ON = 'Carry on with the task.'

/** What goes to Cline as one prompt. */
export type Message = {
  /** The person's words, if they have any. */
  prompts: (Submission & { /** The MCP prompt that the words name. */ fetched?: string })[]
  /** The host's. */
  notes: string[]
  /** What the transcript shows and Cline has lost. */
  lost?: Item[]
}

export type Briefing = { services: Services; setup: Setup; turn: Turn; memory: Memory; roomForLost: number }

/**
 * Writes a message out as the model reads it. Only what a person typed can name a workflow, or make Cline read a file.
 * Call `delivered` once Cline has stored it: until then, the next message tells the same news.
 */
export async function compose(
  { prompts, notes, lost = [] }: Message,
  briefing: Briefing,
): Promise<{ text: string; delivered(): void }> {
  const { setup, turn } = briefing
  const { sessions } = briefing.services.store
  const { planning: wasPlanning } = sessions.get(turn.session.id).facts
  const heardPlanning = wasPlanning ?? (await briefing.memory.lastOf([PLANNING, PLANNING_OVER])) === PLANNING
  const { notes: stored = [] } = sessions.get(turn.session.id).facts
  const planning = turn.authority.mode === 'plan'
  const leftPlanning = !planning && heardPlanning
  const record = (event: SessionEvent): boolean => turn.record(event)
  const policy = turn.authority.policy()
  const words = prompts.map(
    ({ text, typed, attachments, fetched }) =>
      withTextFiles(fetched ?? (typed === 0 ? text : setup.expandCommand(text)), attachments) ||
      'See the attached image.',
  )
  // The mode is told in prompts, and never in the system prompt, which has to stay as it is to stay cached.
  const fromHost = [...stored, ...notes, ...(planning ? [PLANNING] : leftPlanning ? [PLANNING_OVER] : [])]
  const parts = [
    ...(lost.length ? [retell(lost, briefing.roomForLost)] : []),
    ...words,
    ...fromHost.map((note) => `<session_notice>${note}</session_notice>`),
  ]
  const keyless = new Secrets(routeSecrets(setup.process.launch.route).filter(isDistinctive)).redact(parts.join('\n\n'))
  const typed = prompts.map(({ text, typed }) => text.slice(0, typed)).join('\n')
  const { prompt, withheld } = guardMentions(keyless, policy.cwd, (path) => mayRead(path, policy), typed)
  if (lost.length)
    record(
      notice(
        'info',
        'context_restored',
        'Cline had not saved all of the interrupted turn, so it is sent along with this prompt.',
      ),
    )
  if (withheld.length)
    record(
      notice(
        'info',
        'mention_withheld',
        `Not sent with the prompt, because reading it is denied or needs approval: ${withheld.join(', ')}.`,
      ),
    )
  const delivered = (): void => {
    if (stored.length === 0 && wasPlanning === planning) return
    const later = sessions.get(turn.session.id).facts.notes?.filter((note) => !stored.includes(note))
    sessions.addFacts(turn.session.id, { planning, notes: later?.length ? later : undefined })
  }
  return { text: prompt, delivered }
}
