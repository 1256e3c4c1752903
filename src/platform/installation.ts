import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'

// The build fills these in.
declare const __VERSION__: string | undefined
declare const __BUILT_AT__: number | undefined

export const VERSION: string = typeof __VERSION__ === 'string' ? __VERSION__ : 'unbuilt'
/** Orders builds, so that a newer client replaces an older server. */
export const BUILT_AT: number = typeof __BUILT_AT__ === 'number' ? __BUILT_AT__ : 0

/** A built file of this package, such as `server.cjs` or `web`. */
export function builtFile(name: string): string {
  const manifest = createRequire(import.meta.url).resolve('oneworks-cline/package.json')
  return join(dirname(manifest), 'dist', name)
}
