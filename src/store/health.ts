import { OneworksError } from '../protocol/errors.js'
import { Store } from './store.js'

/** Reads every page of a database and counts its sessions. Opening may migrate it, so give this a copy. */
export function countHealthySessions(copy: string): number {
  const store = new Store(copy)
  try {
    const verdict = store.db.get<{ quick_check: string }>('PRAGMA quick_check(1)')?.quick_check
    if (verdict !== 'ok') {
      const hint = 'Restore it from a backup, or move it away to start with no sessions.'
      throw new OneworksError('database_corrupt', `${copy} is damaged: ${verdict}`, hint)
    }
    return store.db.get<{ count: number }>('SELECT count(*) AS count FROM sessions')?.count ?? 0
  } finally {
    store.close()
  }
}
