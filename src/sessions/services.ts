import type { Layout } from '../platform/paths.js'
import type { Reaper } from '../platform/reaper.js'
import type { Secrets } from '../platform/secrets.js'
import type { Store } from '../store/store.js'
import type { Planner } from './plan.js'
import type { Slots } from './slots.js'
import type { Spares } from './spares.js'

/** What all the sessions of one host share. */
export type Services = {
  layout: Layout
  store: Store
  secrets: Secrets
  reaper: Reaper
  plan: Planner
  slots: Slots
  spares: Spares
  /** For a fault that no client is waiting to hear of. */
  logFault(error: unknown): void
}
