import { execFileSync } from 'node:child_process'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { clineBinary, KEYS, sandbox, terminal } from '../support/index.js'

const HOOK = '.cline/hooks/TaskStart'
const leavesMark = (box, name) => `#!/bin/sh\ntouch '${join(box.root, name)}'\n`

test("a repository's hook runs only once it is trusted, and a change asks again", async () => {
  const box = await sandbox()
  execFileSync('git', ['init', '--quiet', box.project])
  box.write(HOOK, leavesMark(box, 'first'))
  box.write('src/index.js', '')
  const below = { cwd: join(box.project, 'src') }

  const refused = await box.run(['-p', '--yolo', '--output-format', 'json', 'Say hello'], below)
  expect(refused).toMatchObject({ code: 3, stderr: expect.stringContaining(HOOK) })
  expect(JSON.parse(refused.stdout).error.code).toBe('trust_required')
  expect(box.model.requests).toEqual([])
  expect(box.exists('../first')).toBe(false)

  expect(await box.run(['trust'])).toMatchObject({ code: 0, stdout: expect.stringContaining(HOOK) })
  expect((await box.run(['-p', 'Say hello'], below)).code).toBe(0)
  await expect.poll(() => box.exists('../first')).toBe(true)

  await box.run(['config', 'set', 'permissions.allow', '["Bash(ls:*)"]'])
  expect((await box.run(['-p', '--resume', '--', 'Once more'], below)).code).toBe(0)

  // The session's Cline is still running, and would read the hook afresh.
  box.write(HOOK, leavesMark(box, 'second'))
  const requests = box.model.requests.length
  expect((await box.run(['-p', '--yolo', '--resume', '--', 'And again'], below)).code).toBe(3)
  expect(box.model.requests).toHaveLength(requests)
  expect(box.exists('../second')).toBe(false)

  rmSync(join(box.project, HOOK))
  expect((await box.run(['-p', '--resume', '--', 'And again'], below)).code).toBe(0)
})

test('a bunfig.toml needs trust on a Cline that runs it, and not on one that does not', async () => {
  clineBinary('3.0.76')
  clineBinary('3.0.57')
  const box = await sandbox({ cline: { cli: { version: '3.0.76' } } })
  box.write('bunfig.toml', 'preload = ["./preload.cjs"]\n')
  box.write('preload.cjs', `require('node:fs').writeFileSync(${JSON.stringify(join(box.root, 'ran'))}, '')`)
  const older = ['-p', '-A', 'cline@3.0.57', 'Say hello']

  expect((await box.run(['-p', 'Say hello'])).code).toBe(0)
  expect(await box.run(older)).toMatchObject({ code: 3, stderr: expect.stringContaining('bunfig.toml') })
  expect(box.exists('../ran')).toBe(false)

  await box.run(['trust'])
  expect((await box.run(older)).code).toBe(0)
  expect(box.exists('../ran')).toBe(true)
})

test('at a terminal the list is shown, Enter declines, and yes goes on', async () => {
  const box = await sandbox()
  box.write('.oo.config.yaml', 'permissions: { allow: [WebFetch] }\n')
  for (const [key, code] of [
    [KEYS.enter, 3],
    ['y', 0],
  ]) {
    const screen = terminal(box, ['-p', 'Say hello'])
    await screen.waitFor(/Allows WebFetch[\s\S]*Trust it\?/)
    screen.type(key)
    expect(await screen.exited).toBe(code)
  }
  expect((await box.run(['trust'])).stdout).toContain('Already trusted')
})
