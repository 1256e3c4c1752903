import { NativeSessions } from '../cline/index.js'
import type { SessionEvent } from '../protocol/events.js'
import { notice } from '../protocol/notice.js'
import { titleOf } from '../protocol/title.js'
import { Transcript } from '../protocol/transcript.js'
import type { TurnRecord } from '../store/event-log.js'
import { describeJob } from '../tools/jobs.js'
import { noteForModel } from './belongings.js'
import { closingEvents } from './endings.js'
import type { Ending } from './machine.js'
import type { Services } from './services.js'
import { storedPrompt } from './submission.js'

const ABANDONED: Ending = {
  status: 'interrupted',
  error: {
    code: 'server_lost',
    message: 'The oneworks server stopped during this turn.',
    hint: 'Send another prompt to carry on.',
  },
}

/** Ends a turn that the log shows as running and nobody runs: its server died, or could not write the end. */
export function endAbandonedTurn({ store, layout }: Pick<Services, 'store' | 'layout'>, turn: TurnRecord): void {
  const { project, nativeSessionId } = store.sessions.get(turn.sessionId)
  const transcript = new Transcript(store.log.read(turn.sessionId, turn.seq - 1))
  const startedAt = Date.parse(transcript.items[0]?.at ?? '')
  const usage = nativeSessionId ? NativeSessions.of(layout, project).usageLeftSince(nativeSessionId, startedAt) : null
  const held = [...transcript.queued.values()].map(({ text }) => heldNotice(text))
  const joined = transcript.items.flatMap((item) => (item.kind === 'user' && item.steered ? item.turnId : []))
  const { action } = storedPrompt(store, turn)
  store.log.append(turn.sessionId, [
    ...closingEvents(transcript, { turnId: turn.id, action, joined }, ABANDONED, usage),
    ...held,
  ])
}

/** Call as a host opens. The jobs of the last one ended with it. */
export function endAbandonedJobs({ store }: Pick<Services, 'store'>): void {
  for (const { sessionId, job } of store.log.jobs()) {
    if (job.status !== 'running') continue
    const killed = { ...job, status: 'killed' as const }
    store.log.append(sessionId, [{ type: 'job', job: killed }])
    noteForModel(store, sessionId, describeJob(killed))
  }
}

export function heldNotice(prompt: string): SessionEvent {
  return notice('info', 'prompt_held', `A queued prompt is kept, and will not run by itself: “${titleOf(prompt)}”`)
}
