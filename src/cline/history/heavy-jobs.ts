import type { ArtifactFile } from './artifact.js'
import type { NativeRow } from './native-row.js'
import { readHeads } from './rows.js'
import { intoPages, type NativeSession, readSession } from './session-file.js'
import { readTasks } from './tasks/task-list.js'

/** What takes too long for the server's thread when its input is large. */
export const HEAVY_JOBS = {
  readHeads,
  readTasks,
  async readPagedSession(row: NativeRow, file: ArtifactFile, maxBytes: number): Promise<NativeSession> {
    const { session } = await readSession(row, file, maxBytes)
    return { ...session, pages: intoPages(session.pages[0]) }
  },
}
export type HeavyJobs = typeof HEAVY_JOBS
