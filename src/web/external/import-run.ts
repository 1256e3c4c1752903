import type { Input } from '../../protocol/api.js'
import { toProblem } from '../../protocol/errors.js'
import type { ImportUpdate } from '../../protocol/history.js'
import type { Problem } from '../../protocol/values.js'
import { api } from '../state/api.js'
import { Store } from '../state/store.js'

export type ImportState = ImportUpdate | { type: 'failure'; problem: Problem }

/** Outside the page's components, since an import goes on while the person looks at something else. */
export const importRun = new Store<ImportState | null>(null)

export async function runImport(input: Input<'importHistory'> & { nativeSessionIds: string[] }): Promise<void> {
  importRun.set({ type: 'progress', done: 0, total: input.nativeSessionIds.length })
  try {
    for await (const update of api.importHistory(input)) importRun.set(update)
  } catch (error) {
    importRun.set({ type: 'failure', problem: toProblem(error) })
  }
}

/** An outcome is about one source, and is shown once. */
export function forgetOutcome(): void {
  if (importRun.value?.type !== 'progress') importRun.set(null)
}
