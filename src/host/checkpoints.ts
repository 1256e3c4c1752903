import { projectRoot } from '../platform/project.js'
import { sessionFolders } from '../sessions/belongings.js'
import type { SessionRecord } from '../store/session-index.js'
import { Checkpoints } from '../workspace/index.js'
import type { Context } from './context.js'

export function checkpointsOf({ sessions, layout, env }: Context, { id, cwd }: SessionRecord): Checkpoints {
  const folder = sessionFolders(layout, id).checkpoints
  return sessions.find(id)?.resources?.checkpoints ?? new Checkpoints({ folder, root: projectRoot(cwd), env })
}

/** Lets a new fork show and undo what the turns that it copied have changed. */
export function inheritCheckpoints(context: Context, source: SessionRecord, forkId: string): Promise<void> {
  const { checkpoints } = sessionFolders(context.layout, forkId)
  return checkpointsOf(context, source).copyTo(checkpoints, context.store.log.nextTurnNumber(forkId))
}
