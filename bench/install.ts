// The first install of Cline, from the configured npm registry, each side with an empty npm cache.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { BIN, CLINE_VERSION } from '../test/support/cline-cache.js'
import { type Bench, command } from './harness.js'

export default async function (bench: Bench): Promise<void> {
  const cline = `cline@${CLINE_VERSION}`
  await bench.compare({
    name: 'First install of Cline',
    ours: () => inEmptyFolder([process.execPath, BIN, 'adapter', 'prepare', cline], CLINE_VERSION),
    baseline: {
      name: 'npm i cline',
      // Its postinstall would write to the real ~/.cline. Leaving it out only helps this side.
      sample: () =>
        inEmptyFolder(['npm', 'i', '--prefix=.', '--ignore-scripts', '--no-audit', '--loglevel=error', cline], 'added'),
    },
    target: { timesBetter: 5 },
    rounds: 3,
  })
}

async function inEmptyFolder(words: string[], expect: string): Promise<number> {
  const cwd = mkdtempSync(join(tmpdir(), 'ow-install-'))
  try {
    const env = { ...process.env, ONEWORKS_HOME: join(cwd, 'home'), npm_config_cache: join(cwd, 'cache') }
    return (await command(words, { cwd, env, expect })).ms
  } finally {
    rmSync(cwd, { recursive: true, force: true })
  }
}
