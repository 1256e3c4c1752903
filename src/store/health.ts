import { asDamage, damaged } from './damage.js'
import { Store } from './store.js'

/** Reads every page of a database and counts its sessions. Opening may migrate it, so give this a copy. */
export function countHealthySessions(copy: string): number {
  const store = new Store(copy)
  const { db } = store
  try {
    const verdict = db.json<string>('SELECT json_quote(quick_check) FROM pragma_quick_check(1)')
    if (verdict !== 'ok') throw damaged(copy, verdict.replace(/^\*\*\*.*\n/, ''))
    // That check does not look inside values.
    const garbled = db.json<string | null>('SELECT json_quote(session_id) FROM events WHERE NOT json_valid(body)')
    if (garbled) throw damaged(copy, `an event of session ${garbled} cannot be read`)
    return db.json('SELECT count(*) FROM sessions')
  } catch (error) {
    throw asDamage(error, copy)
  } finally {
    store.close()
  }
}
