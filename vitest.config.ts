import { availableParallelism } from 'node:os'
import { defineConfig } from 'vitest/config'

/** Those that replace a module, a clock or a variable of their own process. */
const APART = [
  'src/{cli/chat/question,cline/acp/sign-in,server/page/grants}.test.ts',
  'test/{credentials/providers,edits/disk,history/identity,history/source-access,workspace/properties}.test.ts',
]

export default defineConfig({
  test: {
    projects: [
      { extends: true, test: { name: 'apart', include: APART } },
      // The rest change nothing but their own scratch folders and processes, so a worker can go on from one file to the next.
      {
        extends: true,
        test: { name: 'shared', include: ['{src,test}/**/*.test.{ts,tsx}'], exclude: APART, isolate: false },
      },
    ],
    globalSetup: ['test/support/global-setup.ts'],
    // A test mostly waits for the processes that it started, so there are more workers than cores.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    // Each Cline process needs most of a second of CPU to start.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
})
