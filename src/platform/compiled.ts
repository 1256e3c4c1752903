import { existsSync, readFileSync } from 'node:fs'
import { createRequire, Module } from 'node:module'
import { dirname } from 'node:path'
import { Script } from 'node:vm'
import { attempt } from './attempt.js'
import { makePrivateFolder, writeAtomically } from './files.js'
import { BUILT_AT } from './installation.js'

/** V8 knows its own version, but tells one source from another only by its length. */
const HEADER = Buffer.from(`${BUILT_AT}\n`)
/** By then a first turn has had most of the code compiled, and V8 has not yet dropped what ran only once. */
const SAVE_AFTER_MS = 4000
const WORTH_SAVING = 1.05

/**
 * Runs a CommonJS bundle with the bytecode that an earlier run left in `cacheFile`. Node has no such cache before 22, and
 * it holds only what is compiled on loading, which is less than half of the work. A cache that cannot be used costs only time.
 */
export function runCompiled(file: string, cacheFile: string): void {
  attempt(() => makePrivateFolder(dirname(cacheFile)))
  const cachedData = attempt(() => readCache(cacheFile))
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
    const data = script.createCachedData()
    // A home that has been deleted meanwhile stays so.
    if (data.length < known * WORTH_SAVING || !existsSync(dirname(cacheFile))) return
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
