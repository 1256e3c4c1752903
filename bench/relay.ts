// The relay's cost: the same request to the scripted model, through it and straight.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { request } from 'undici'
import { Relay } from '../src/cline/relay/relay.js'
import { PROVIDERS } from '../src/config/providers.js'
import { startScriptedModel } from '../src/scripted-model/model.js'
import { recordingTurn } from '../test/providers/recording-turn.js'
import { type Bench, median, timed } from './harness.js'

const REQUESTS_A_ROUND = 50
const KEY = 'made-up-key-of-the-benchmark'

export default async function (bench: Bench): Promise<void> {
  const model = await startScriptedModel(() => ({ text: [...Array(100).fill('word '), 'End.'] }))
  const relay = new Relay(model.baseUrl, KEY, {}, PROVIDERS['openai-compatible'])
  const notes = mkdtempSync(join(tmpdir(), 'ow-notes-'))
  relay.serving = recordingTurn(notes).turn
  const body = JSON.stringify({ model: 'any', messages: [{ role: 'user', content: 'word '.repeat(20_000) }] })
  const sample = (baseUrl: string, key: string) => async () => {
    const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' }
    const send = async () => {
      const answer = await request(`${baseUrl}/chat/completions`, { method: 'POST', headers, body })
      if (!(await answer.body.text()).includes('End.')) throw new Error('The answer did not arrive whole.')
    }
    const times: number[] = []
    while (times.length < REQUESTS_A_ROUND) times.push(await timed(send))
    return median(times)
  }
  try {
    await bench.compare({
      name: 'A 100 kB request and 100-chunk reply through the relay',
      ours: sample(await relay.listen(), relay.standIn),
      baseline: { name: 'direct', sample: sample(model.baseUrl, KEY) },
      target: { atMostOver: 5 },
    })
  } finally {
    await Promise.all([relay.close(), model.close()])
    rmSync(notes, { recursive: true })
  }
}
