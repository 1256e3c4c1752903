import type { HostApi } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import type { StoredEvent } from '../protocol/events.js'
import { SessionFeed } from '../protocol/view/session-feed.js'
import type { TurnSource } from './turn.js'

/** The turn that `start` begins, such as a retry or a compaction. It runs on if this process goes away. */
export async function startedTurn(
  api: HostApi,
  session: string,
  start: () => Promise<{ turnId: string }>,
): Promise<TurnSource> {
  const { cursor } = await api.readEvents({ session, limit: 1 })
  return fromLog(api, session, (await start()).turnId, cursor)
}

/** The running turn or, with none, the last one. */
export async function latestTurn(api: HostApi, session: string): Promise<TurnSource> {
  const { cursor } = await api.readEvents({ session, limit: 1 })
  const { transcript } = await SessionFeed.open(api, session)
  const prompt = transcript.items.findLast((item) => item.kind === 'user' && !item.steered)
  if (prompt?.kind !== 'user') {
    throw new OneworksError('usage', 'This session has had no turn yet.', 'Start one with `oneworks -p --background`.')
  }
  return {
    ...fromLog(api, session, prompt.turnId, prompt.seq - 1),
    isAnswered: (requestId, seq) => seq <= cursor && !transcript.requests.has(requestId),
  }
}

function fromLog(api: HostApi, session: string, turnId: string, after: number): TurnSource {
  return { session, turnId, open: (signal) => eventsOf(turnId, api.followEvents({ session, after }, signal)) }
}

async function* eventsOf(turnId: string, log: AsyncIterable<StoredEvent>): AsyncGenerator<StoredEvent> {
  let stage: 'unsent' | 'queued' | 'started' = 'unsent'
  for await (const event of log) {
    const own = 'turnId' in event && event.turnId === turnId
    if (own) stage = event.type === 'turn.queued' ? 'queued' : 'started'
    if (own || (stage === 'started' && (!('turnId' in event) || event.type === 'turn.joined'))) yield event
    else if (stage === 'queued' && event.type === 'notice' && event.code === 'prompt_held') {
      const hint = 'It is kept: run or withdraw it in the chat (--resume) or the web app.'
      throw new OneworksError('prompt_held', 'The session stopped before this turn began.', hint)
    }
  }
}
