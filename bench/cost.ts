// What a long turn costs at Anthropic: its input, billed by a mock under the published rules for prompt caching.
import { join } from 'node:path'
import { MOCK_KEY, type MockProvider, startMockProvider } from '../test/providers/mocks/server.js'
import { acpxIn } from './acpx.js'
import { type Box, oneworks, withBox } from './box.js'
import type { Bench } from './harness.js'

const ROUNDS = 40
const MODEL = 'claude-sonnet-4-6'
const PROMPT = 'Read each of the files.'
const ANSWER = 'I have read them all.'

/** Has the model read one file of about 1,000 tokens a round, and returns the turn's input in tokens at the plain price. */
async function billedInput(runTurn: (box: Box, mock: MockProvider) => Promise<unknown>): Promise<number> {
  const mock = await startMockProvider('anthropic')
  const cline = { provider: 'anthropic', credentialEnv: ['ANTHROPIC_API_KEY'], baseUrl: mock.baseUrl, model: MODEL }
  try {
    await withBox({ cline, env: { ANTHROPIC_API_KEY: MOCK_KEY } }, async (box) => {
      const path = (round: number) => join(box.project, `file-${round}.txt`)
      for (let round = 0; round < ROUNDS; round++)
        box.write(path(round), `Line of the file of round ${round}.\n`.repeat(100))
      mock.script = ({ step }) =>
        step < ROUNDS ? { tools: [{ name: 'read_files', input: { files: [{ path: path(step) }] } }] } : { text: ANSWER }
      await runTurn(box, mock)
    })
  } finally {
    await mock.close()
  }
  const read = mock.requests.at(-1)?.toolResults.filter((result) => result.includes('Line of the file')).length
  if (read !== ROUNDS || mock.rejections.length) throw new Error(`It read ${read} files. ${mock.rejections}`)
  return mock.billed.reduce((sum, tokens) => sum + tokens)
}

export default async function (bench: Bench): Promise<void> {
  await bench.compare({
    name: `Billed input of a ${ROUNDS}-round turn with Anthropic`,
    unit: 'tokens',
    ours: () => billedInput((box) => oneworks(box, ['-p', PROMPT], ANSWER)),
    baseline: {
      name: 'Cline under acpx',
      sample: () =>
        billedInput((box, { baseUrl }) =>
          acpxIn(box, { provider: 'anthropic', model: MODEL, baseUrl })(['exec', PROMPT], ANSWER),
        ),
    },
    target: { timesBetter: 3 },
    // Nothing in it varies.
    rounds: 1,
  })
}
