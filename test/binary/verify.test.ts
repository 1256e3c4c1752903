import { copyFileSync, readdirSync, renameSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expect, test } from 'vitest'
import { CHECKS } from '../../src/cline/contract/checks.js'
import { callTool, clineBinary, sandbox, steps, writeFile } from '../support/index.js'
import { filesUnder } from '../support/inspect.js'
import { writeProgram } from './programs.js'

const VERIFY = ['adapter', 'verify', 'cline']
const ask = (box, ...flags) => box.run(['-p', '--yolo', ...flags, 'Go on'])

test.each(Object.keys(CHECKS))('a Cline with a fault in %s fails on that check alone', async (fault) => {
  const box = await sandbox()
  const command = [process.execPath, resolve('test/binary/faulty-cline.mjs'), fault, clineBinary()]
  const path = writeProgram(join(box.root, 'cline'), `#!/bin/sh\nexec '${command.join("' '")}' "$@"\n`)
  box.configure({ cline: { cli: { path } } })
  const { code, stdout } = await box.run([...VERIFY, '--json'])
  const { passed, checks } = JSON.parse(stdout)
  expect(checks.filter(({ status }) => status === 'failed')).toMatchObject([{ name: fault }])
  expect([code, passed]).toEqual([1, false])
})

test('an interrupted verify leaves no folder and no verdict', async () => {
  const box = await sandbox()
  const { child, output, done } = box.start(VERIFY, { env: { TMPDIR: box.userHome } })
  await expect.poll(() => output.stdout).toContain('routing')
  child.kill('SIGINT')
  expect((await done).code).toBe(130)
  expect(readdirSync(box.userHome)).toEqual([])
  expect(filesUnder(box.home).filter((path) => /verdicts\/(?!sandbox$)/.test(path))).toEqual([])
})

test('Cline 3.0.62 is refused or fresh-only until it is verified, and again once it is replaced', async () => {
  const box = await sandbox()
  const original = clineBinary('3.0.62')
  const managed = await ask(box, '-A', 'cline@3.0.62')
  expect(managed).toMatchObject({ code: 1, stderr: expect.stringMatching(/3\.0\.62[\s\S]*adapter verify/) })
  expect(box.model.requests).toEqual([])

  const path = join(box.root, 'cline')
  copyFileSync(original, path)
  box.configure({ cline: { cli: { path } } })
  const submit = callTool('submit_and_exit', { summary: 'The file is written.', verified: true })
  box.model.script = steps(writeFile(join(box.project, 'made.txt'), 'fresh'), submit)
  expect(await ask(box, '--name', 'fresh')).toMatchObject({ code: 0, stderr: expect.stringMatching(/fresh-only/i) })
  expect(box.read('made.txt')).toBe('fresh')
  expect((await ask(box, '--resume', 'fresh')).code).toBe(2)

  const verified = await box.run(VERIFY)
  expect(verified).toMatchObject({ code: 0, stdout: expect.stringContaining('Cline 3.0.62 passed') })
  expect(verified.stdout.match(/^ok /gm)).toHaveLength(Object.keys(CHECKS).length)
  box.model.script = () => ({ text: 'The heron is grey.' })
  expect((await ask(box, '--name', 'kept')).stderr).not.toMatch(/fresh-only/i)
  await box.run(['server', 'stop'])
  expect((await ask(box, '--resume', 'kept')).code).toBe(0)
  expect(box.model.requests.at(-1).raw).toContain('The heron is grey.')

  copyFileSync(original, `${path}.new`)
  renameSync(`${path}.new`, path)
  const requests = box.model.requests.length
  const replaced = await ask(box, '--resume', 'kept')
  expect(replaced.code).not.toBe(0)
  expect(replaced.stderr).toContain('adapter verify')
  expect(box.model.requests).toHaveLength(requests)
  expect(box.proxy.attempts).toEqual([])
})

test('a managed version that is not accepted can be used once it is verified', async () => {
  const box = await sandbox()
  clineBinary('3.0.62')
  expect((await box.run(['adapter', 'verify', 'cline@3.0.62'])).code).toBe(0)
  expect(await ask(box, '-A', 'cline@3.0.62')).toMatchObject({ code: 0, stdout: 'Hello from the model.\n' })
})
