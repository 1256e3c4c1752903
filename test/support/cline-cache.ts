import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'

/** The version under test. CI also runs the contract suite with the older accepted ones. */
export const CLINE_VERSION = process.env.TEST_CLINE_VERSION ?? '3.0.76'
export const BIN = resolve('dist/oneworks.cjs')

const cacheHome = resolve('.cache/home')
/** Managed Cline versions, installed once and linked into each sandbox. */
export const CACHED_BINARIES = join(cacheHome, 'oneworks-cline', 'cli')
/** What a home has from its second use on: our programs' bytecode, and the proof that the sandbox works here. */
export const CACHED_BYTECODE = resolve('.cache/compiled')
export const CACHED_PROOF = resolve('.cache/sandbox-proof')

/** The path of a real Cline binary, installed through the product on first use. */
export function clineBinary(version = CLINE_VERSION) {
  const path = join(CACHED_BINARIES, version, 'bin', 'cline')
  if (!existsSync(path)) {
    const env = {
      ...process.env,
      ONEWORKS_HOME: cacheHome,
      __ONEWORKS_PROJECT_ADAPTER_CLINE_INSTALL_VERSION__: version,
    }
    execFileSync(process.execPath, [BIN, 'adapter', 'prepare', 'cline'], { env, stdio: 'inherit' })
  }
  return path
}
