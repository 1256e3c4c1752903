import { availableParallelism } from 'node:os'
import { defineConfig } from 'vitest/config'

/** Unit tests, and those that replace a module, a clock or a variable of their own process. */
const APART = [
  'src/**/*.test.{ts,tsx}',
  'test/{credentials/providers,edits/disk,history/identity,history/source-access,workspace/properties}.test.ts',
]

export default defineConfig({
  test: {
    projects: [
      { extends: true, test: { name: 'apart', include: APART } },
      // Each of these works in scratch folders and processes of its own, so a worker can go on from one file to the next.
      { extends: true, test: { name: 'shared', include: ['test/**/*.test.ts'], exclude: APART, isolate: false } },
    ],
    globalSetup: ['test/support/global-setup.ts'],
    // A test mostly waits for the processes that it started, so there are more workers than cores.
    maxWorkers: Math.min(availableParallelism() + 2, 8),
    // Each Cline process needs most of a second of CPU to start.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
})
