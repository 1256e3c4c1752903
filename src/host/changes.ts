import { projectRoot } from '../platform/project.js'
import type { HostApi, Input, Output } from '../protocol/api.js'
import type { Restored } from '../protocol/changes.js'
import { OneworksError } from '../protocol/errors.js'
import { notice } from '../protocol/notice.js'
import { noteForModel, sessionFolders } from '../sessions/belongings.js'
import type { SessionRecord } from '../store/session-index.js'
import { Checkpoints } from '../workspace/index.js'
import { type Context, requireNoTurn, resolveSession } from './context.js'
import { rewindConversation } from './continuation.js'

export function changeOperations(context: Context): Pick<HostApi, 'getDiff' | 'undo' | 'redo' | 'rewind'> {
  return {
    getDiff: async (input) => checkpointsOf(context, resolveSession(context, input)).diff(input),
    undo: async (input) =>
      restore(context, resolveSession(context, input), 'undone', (checkpoints) => checkpoints.undo(input)),
    redo: async (input) =>
      restore(context, resolveSession(context, input), 'redone', (checkpoints) => checkpoints.redo()),
    rewind: (input) => rewind(context, input),
  }
}

function checkpointsOf({ sessions, layout, env }: Context, { id, cwd }: SessionRecord): Checkpoints {
  const folder = sessionFolders(layout, id).checkpoints
  return sessions.find(id)?.resources?.checkpoints ?? new Checkpoints({ folder, root: projectRoot(cwd), env })
}

async function restore(
  context: Context,
  session: SessionRecord,
  code: 'undone' | 'redone',
  work: (checkpoints: Checkpoints) => Promise<Restored>,
): Promise<Restored> {
  requireNoTurn(context, session.id)
  const restored = await work(checkpointsOf(context, session))
  const { files } = restored
  if (files.length === 0) return restored
  const named = files.slice(0, 50).join(', ') + (files.length > 50 ? `, and ${files.length - 50} more` : '')
  context.store.log.append(session.id, [
    notice('info', code, `${code === 'undone' ? 'Undid' : 'Redid'} the changes to ${named}.`),
  ])
  noteForModel(
    context.store,
    session.id,
    `The user has ${code} your changes to ${named}. Read those files again before you rely on them.`,
  )
  return restored
}

async function rewind(context: Context, input: Input<'rewind'>): Promise<Output<'rewind'>> {
  const session = resolveSession(context, input)
  const { log } = context.store
  requireNoTurn(context, session.id)
  const turn = log.turn(session.id, input.turnId)
  const [start] = turn ? log.read(session.id, turn.seq - 1) : []
  if (start?.type !== 'turn.started')
    throw new OneworksError('turn_not_found', 'No turn of this session began with that prompt.')
  // A turn with no number is from before there were checkpoints, so every one that has any came later.
  const undo = (checkpoints: Checkpoints): Promise<Restored> =>
    checkpoints.undo({ since: start.number ?? 1, force: input.force })
  const restored =
    input.what === 'conversation'
      ? { files: [], notCovered: [] }
      : input.what === 'files'
        ? await restore(context, session, 'undone', undo)
        : await undo(checkpointsOf(context, session))
  const forkId = input.what === 'files' ? null : await rewindConversation(context, session, start)
  return {
    ...restored,
    forkId,
    text: start.text,
    attachments: (start.attachments ?? []).map(({ name, data }) => ({ name, data })),
  }
}
