import { existsSync, readFileSync } from 'node:fs'
import { createRequire, Module } from 'node:module'
import { basename, dirname, join } from 'node:path'
import { Script } from 'node:vm'
import { attempt } from './attempt.js'
import { writeAtomically } from './files.js'
import { BUILT_AT } from './installation.js'
import { layoutOf } from './paths.js'

/** V8 tells one source from another only by its length, and machines may share a home. */
const HEADER = Buffer.from(`${BUILT_AT} ${process.version} ${process.arch}\n`)
/** By then a first turn has had most of the code compiled, and V8 has not yet dropped what ran only once. */
const SAVE_AFTER_MS = 4000
const WORTH_SAVING = 1.05

/**
 * Runs a CommonJS bundle with the bytecode that an earlier run left in the home. Node 20 has no such cache of its own.
 * One that cannot be read or written costs only time.
 */
export function runCompiled(file: string, home: () => string): void {
  const cacheFile = attempt(() => join(layoutOf(home()).compiled, basename(file, '.cjs')))
  const cachedData = cacheFile ? attempt(() => readCache(cacheFile)) : undefined
  const script = new Script(Module.wrap(readFileSync(file, 'utf8')), { filename: file, cachedData })
  const require = createRequire(file)
  const module = new Module(file)
  // The parts that it loads later require it in turn.
  require.cache[file] = module
  script.runInThisContext()(module.exports, require, module, file, dirname(file))
  module.loaded = true

  const known = script.cachedDataRejected === false ? (cachedData?.length ?? 0) : 0
  const save = (): void => {
    process.off('exit', save)
    // The server makes the folder. A command leaves no trace without it, and a deleted home stays deleted.
    if (!cacheFile || !existsSync(dirname(cacheFile))) return
    const data = script.createCachedData()
    if (data.length < known * WORTH_SAVING) return
    // V8 trusts what it is given, so a power cut must not leave a part of it.
    attempt(() => writeAtomically(cacheFile, Buffer.concat([HEADER, data]), { flush: true }))
  }
  setTimeout(save, SAVE_AFTER_MS).unref()
  if (!known) process.on('exit', save)
}

function readCache(cacheFile: string): Buffer | undefined {
  const bytes = readFileSync(cacheFile)
  return HEADER.equals(bytes.subarray(0, HEADER.length)) ? bytes.subarray(HEADER.length) : undefined
}
