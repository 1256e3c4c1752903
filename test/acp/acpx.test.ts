import { execFile } from 'node:child_process'
import { chmodSync, mkdirSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { BIN } from '../support/cline-cache.js'
import { runCommands, sandbox } from '../support/index.js'
import { eventsOf, isAlive } from '../support/inspect.js'
import { acpxProgram } from './acpx-program.js'
import { schemaFaults } from './schema.js'

const script = ({ prompt, step }) => {
  if (prompt.endsWith('hang')) return { text: 'Thinking', hang: true }
  const file = /touch (\w+)$/.exec(prompt)?.[1]
  return file && step === 0 ? runCommands(`touch ${file}`) : { text: 'All done.' }
}

it('acpx drives it through a tool call, a refusal, a cancel and a load', async () => {
  const box = await sandbox({ script })
  const [program, agent, wire] = [acpxProgram(), join(box.root, 'agent'), join(box.root, 'wire')]
  mkdirSync(wire)
  box.write(agent, `#!/bin/sh\ntee '${wire}'/$$.in | '${process.execPath}' '${BIN}' acp | tee '${wire}'/$$.out\n`)
  chmodSync(agent, 0o755)
  const acpx = (...args) =>
    new Promise((settle) => {
      const words = [program, '--agent', agent, '--ttl', '120', ...args]
      execFile(process.execPath, words, { cwd: box.project, env: box.env }, (error, stdout, stderr) =>
        settle({ code: error?.code ?? 0, stdout, stderr }),
      ).stdin.end()
    })
  /** acpx keeps the agent alive between prompts, in a process of its own. */
  const endAgent = async () => {
    const { pid } = JSON.parse((await acpx('--format', 'json', 'status')).stdout)
    process.kill(pid)
    await expect.poll(() => isAlive(pid)).toBe(false)
  }
  onTestFinished(() => acpx('sessions', 'close'))

  expect(await acpx('sessions', 'new')).toMatchObject({ code: 0 })
  expect(await acpx('--approve-all', 'touch allowed')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/touch allowed.*completed.*All done\..*end_turn/s),
  })
  expect((await acpx('--deny-all', 'touch refused')).stdout).toMatch(/touch refused.*failed.*All done\./s)
  expect([box.exists('allowed'), box.exists('refused')]).toEqual([true, false])

  const hanging = acpx('--approve-all', 'Please hang')
  await expect.poll(() => box.model.requests.at(-1).prompt).toMatch(/hang$/)
  await acpx('cancel')
  expect((await hanging).stdout).toContain('cancelled')

  await endAgent()
  await box.run(['server', 'stop'])
  expect((await acpx('--format', 'quiet', 'And now?')).stdout.trim()).toBe('All done.')
  expect(box.model.requests.at(-1).raw).toContain('touch allowed')
  const sessions = await box.json(['list', '--json'])
  expect(sessions).toHaveLength(1)
  const endings = await eventsOf(box, sessions[0].id, 'turn.ended')
  expect(endings.map(({ status }) => status)).toEqual(['completed', 'completed', 'cancelled', 'completed'])

  await endAgent()
  const runs = readdirSync(wire)
    .filter((name) => name.endsWith('.in'))
    .map((name) => [name.replace('.in', '.out'), name].map((file) => box.read(join(wire, file))))
  expect(runs.flatMap(([written, sent]) => schemaFaults(written, sent))).toEqual([])
  expect(runs.map(([, sent]) => sent).join()).toContain('session/resume')
})
