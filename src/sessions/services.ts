import type { Pool } from '../cline/index.js'
import type { Secrets } from '../platform/secrets.js'
import type { Env } from '../protocol/api.js'
import type { Store } from '../store/store.js'
import type { Setup, SetupInput } from './setup.js'

/** What all the sessions of one host share. `logFault` is for a fault that no client is waiting to hear of. */
export type Services = Pool & {
  store: Store
  secrets: Secrets
  /** Throws whatever would keep a turn from starting: config, trust, a missing key, a missing folder. */
  setUp(session: SetupInput, callerEnv: Env): Setup
}
