import type { Source } from './location.js'
import type { Metrics } from './messages.js'

/** What is read of every session before any is chosen. Text that a source lacks is empty. */
export type RowHead = {
  source: Source
  id: string
  cwd: string
  startedAt: string
  /** The session that spawned this one, and its folder if the source still has it. */
  parentId: string | null
  parentCwd: string | null
}
export type RowDetails = { title: string; prompt: string; messagesPath: string }

/** What the extension's task index adds to a conversation. */
export type TaskFacts = {
  endedAt?: number
  totals?: Metrics
  /** The index of the last message that the extension had stopped sending to the model. */
  truncatedTo?: number
}

/** A row of the CLI's database, or a task of the extension. */
export type NativeRow = RowHead &
  RowDetails & {
    task?: TaskFacts
    /** For a row of the database: the tasks with its id. The extension leaves a task's files when it moves it there. */
    copies?: NativeRow[]
    /** The one of those that is to tell of the time before the move. */
    movedFrom?: NativeRow
  }
/** Is given every row, newest first. */
export type ChooseRows = <Row extends RowHead>(rows: Row[]) => Row[]
