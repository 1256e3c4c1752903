import { noteOwnWrite } from '../exec/sandbox/index.js'
import type { HostApi, Input, Output } from '../protocol/api.js'
import type { Restored } from '../protocol/changes.js'
import { OneworksError } from '../protocol/errors.js'
import { notice } from '../protocol/notice.js'
import { noteForModel } from '../sessions/belongings.js'
import type { SessionRecord } from '../store/session-index.js'
import { checkpointsOf } from './checkpoints.js'
import { type Context, requireNoTurn, resolveSession } from './context.js'
import { rewindConversation } from './continuation.js'

const MOST_NAMED = 50

export function changeOperations(context: Context): Pick<HostApi, 'getDiff' | 'undo' | 'redo' | 'rewind'> {
  return {
    getDiff: async (input) => checkpointsOf(context, resolveSession(context, input)).diff(input),
    async undo(input) {
      const session = idleSession(context, input)
      return announce(context, session, 'undone', await checkpointsOf(context, session).undo(input, noteOwnWrite))
    },
    async redo(input) {
      const session = idleSession(context, input)
      return announce(context, session, 'redone', await checkpointsOf(context, session).redo(noteOwnWrite))
    },
    rewind: (input) => rewind(context, input),
  }
}

async function rewind(context: Context, input: Input<'rewind'>): Promise<Output<'rewind'>> {
  const { what, force } = input
  const { store } = context
  const session = idleSession(context, input)
  if (what !== 'files' && context.sessions.openTurns(session.id).length)
    throw new OneworksError('session_busy', 'The session has queued prompts.', 'Run or withdraw them first.')
  const turn = store.log.turn(session.id, input.turnId)
  const [start] = turn ? store.log.read(session.id, turn.seq - 1) : []
  if (start?.type !== 'turn.started')
    throw new OneworksError('turn_not_found', 'No turn of this session began with that prompt.')

  // A turn with no number has no checkpoints, and every turn that has any came later.
  const since = start.number ?? 1
  const checkpoints = checkpointsOf(context, session)
  const restored =
    what === 'conversation' ? { files: [], notCovered: [] } : await checkpoints.undo({ since, force }, noteOwnWrite)
  if (what !== 'conversation' && start.number === undefined)
    restored.notCovered.push('That turn was imported, or ran before there were checkpoints, so what it changed stays.')
  // The conversation that is kept as a fork needs to hear of it too. The one that is rewound drops the note.
  announce(context, session, 'undone', restored)
  const forkId = what === 'files' ? null : await rewindConversation(context, session, start)

  const left = what === 'files' ? [] : await checkpoints.changedSince(since)
  if (left.length)
    noteForModel(store, session.id, `Turns that the user has taken out of this conversation changed ${named(left)}.`)
  const attachments = (start.attachments ?? []).map(({ name, data }) => ({ name, data }))
  return { ...restored, forkId, text: start.text, attachments }
}

function idleSession(context: Context, target: Input<'redo'>): SessionRecord {
  const session = resolveSession(context, target)
  if (session.facts.agent) {
    const hint = `Use the session that started it, ${session.parentId}.`
    throw new OneworksError('usage', "A sub-agent's changes belong to the turn that started it.", hint)
  }
  requireNoTurn(context, session.id)
  return session
}

/** Tells the transcript now, and the model with the next prompt. */
function announce({ store }: Context, { id }: SessionRecord, code: 'undone' | 'redone', restored: Restored): Restored {
  if (restored.files.length === 0) return restored
  const files = named(restored.files)
  store.log.append(id, [notice('info', code, `${code === 'undone' ? 'Undid' : 'Redid'} the changes to ${files}.`)])
  noteForModel(
    store,
    id,
    `The user has ${code} your changes to ${files}. Read those files again before you rely on them.`,
  )
  return restored
}

function named(files: string[]): string {
  const more = files.length > MOST_NAMED ? `, and ${files.length - MOST_NAMED} more` : ''
  return files.slice(0, MOST_NAMED).join(', ') + more
}
