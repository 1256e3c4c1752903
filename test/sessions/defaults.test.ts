import { delimiter, dirname } from 'node:path'
import { expect, it } from 'vitest'
import { SCRIPTED_USAGE } from '../../src/scripted-model/script.js'
import { callTool, clineBinary, sandbox, steps, writeFile } from '../support/index.js'
import { turn } from '../support/inspect.js'

it("without a model, runs Cline's default at Cline's price, also after a resume", async () => {
  const cline = { provider: 'openrouter', credentialEnv: ['OPENROUTER_API_KEY'], model: undefined }
  const box = await sandbox({ cline, env: { OPENROUTER_API_KEY: 'made-up-router-key' } })
  const { code, usage } = await turn(box, ['hello'])
  expect([code, usage]).toMatchObject([0, SCRIPTED_USAGE])
  expect(usage.costUsd).toBeGreaterThan(0)
  const [{ model }] = box.model.requests
  expect(model).toMatch(/^[\w-]+\/.+/)

  await box.run(['server', 'stop'])
  await turn(box, ['--resume', 'go on'])
  expect(box.model.requests.map((request) => request.model)).toEqual([model, model])
})

it('runs an unaccepted Cline from PATH fresh-only, under dontAsk too', async () => {
  const box = await sandbox({
    cline: { cli: { source: 'system' } },
    env: { PATH: [dirname(clineBinary('3.0.62')), process.env.PATH].join(delimiter) },
    script: steps(writeFile('a.txt', 'a'), callTool('submit_and_exit', { summary: 'It is written.', verified: true })),
  })
  expect(await turn(box, ['--permission-mode', 'dontAsk', 'Write a.txt'])).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/fresh-only.*3\.0\.62/),
  })
  expect(box.read('a.txt')).toBe('a')
})
