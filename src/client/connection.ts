import type { Api, Env } from '../protocol/api.js'

/** The API of the home's shared server, which the first call starts if need be. */
export function connectApi(_env: Env): Api {
  throw new Error('Not built yet.')
}
