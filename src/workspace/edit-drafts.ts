import { randomUUID } from 'node:crypto'
import { unlinkSync } from 'node:fs'
import { dirname, join, posix } from 'node:path'
import { below, namesIn, onDisk, statOf } from './file-names.js'

const DRAFT = /^\.oneworks-[\da-f-]{36}\.tmp$/

/** Where an edit keeps a file's new contents, or a file that it deletes, until all its writes have succeeded. */
export function draftBeside(path: string): string {
  return join(dirname(path), `.oneworks-${randomUUID()}.tmp`)
}

/** Deletes what an earlier server's edit of these paths left behind. A draft of this server's may still be in use. */
export function removeEditDrafts(root: string, paths: string[]): void {
  for (const folder of new Set(paths.map((path) => posix.dirname(below(root, path))))) {
    try {
      for (const name of namesIn(folder).filter((name) => DRAFT.test(name))) {
        const draft = below(folder, name)
        if ((statOf(draft)?.mtimeMs ?? Infinity) < performance.timeOrigin) unlinkSync(onDisk(draft))
      }
    } catch {
      // The folder was never made, or is closed to us. Either way the rest of the recovery must go on.
    }
  }
}
