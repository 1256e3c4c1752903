import { execFileSync } from 'node:child_process'
import { existsSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { clineBinary, sandbox } from '../support/index.js'
import { answering, fakeNpm, writeProgram } from './programs.js'

const PREPARE = ['adapter', 'prepare', 'cline']

/** A sandbox with no Cline installed, and a stand-in for npm first on PATH. */
async function emptyHome(binary = answering(), npmFirst = '') {
  const box = await sandbox({ cline: { cli: {} } })
  const [binaries, tools] = [join(box.home, 'oneworks-cline', 'cli'), join(box.root, 'tools')]
  rmSync(binaries)
  fakeNpm(tools, binary, npmFirst)
  box.env.PATH = `${tools}:${box.env.PATH}`
  const calls = () => (box.exists(join(tools, 'calls')) ? box.read(join(tools, 'calls')).trim().split('\n') : [])
  return { box, binaries, tools, calls }
}

test('installs the pinned version once, with no scripts and away from the project', async () => {
  const { box, binaries, calls } = await emptyHome()
  const first = await box.run([...PREPARE, '--json'])
  const path = join(binaries, '3.0.76', 'bin', 'cline')
  expect(JSON.parse(first.stdout)).toEqual({ source: 'managed', path, version: '3.0.76', gateProblem: null })
  expect(first.stderr).toContain('Downloading Cline 3.0.76')
  expect(await box.run(PREPARE)).toEqual({ code: 0, stdout: `Cline 3.0.76 is at ${path}\n`, stderr: '' })
  expect(calls()).toEqual([expect.stringMatching(/ --ignore-scripts .* @cline\/cli-\w+-\w+@3\.0\.76$/)])
  expect(calls()[0].startsWith(binaries)).toBe(true)

  rmSync(path)
  expect((await box.run(PREPARE)).code).toBe(0)
  expect(readdirSync(binaries)).toEqual(['3.0.76'])
  expect(existsSync(path)).toBe(true)
})

test('the first session installs Cline and says so, unless autoInstall is off', async () => {
  const { box, calls } = await emptyHome(`#!/bin/sh\nexec '${clineBinary('3.0.76')}' "$@"\n`)
  const refused = await box.run(['-p', 'Hello'], { env: { __ONEWORKS_PROJECT_ADAPTER_CLINE_AUTO_INSTALL__: 'false' } })
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('oneworks adapter prepare') })
  expect(calls()).toEqual([])
  const first = await box.run(['-p', 'Hello'])
  expect(first).toEqual({ code: 0, stdout: 'Hello from the model.\n', stderr: expect.stringContaining('Downloading') })
  expect(calls()).toHaveLength(1)
})

test('of several installs at once, all succeed and one copy is left', async () => {
  const { box, binaries, calls } = await emptyHome(answering(), 'while [ ! -e "$HOME/go" ]; do sleep 0.05; done')
  const runs = [1, 2, 3].map(() => box.run(PREPARE))
  await expect.poll(() => calls().length).toBe(3)
  box.write(join(box.userHome, 'go'), '')
  expect((await Promise.all(runs)).map(({ code }) => code)).toEqual([0, 0, 0])
  expect(readdirSync(binaries)).toEqual(['3.0.76'])
})

test('an interrupted install leaves nothing that looks installed, and the next one works', async () => {
  const stall = '[ -e "$HOME/go" ] || { echo $$ > "$HOME/npm.pid"; exec sleep 60; }'
  const { box, binaries } = await emptyHome(answering(), stall)
  const pidFile = join(box.userHome, 'npm.pid')
  const interrupt = async (signal) => {
    box.write(pidFile, '')
    const { child, done } = box.start(PREPARE)
    await expect.poll(() => box.read(pidFile)).toMatch(/\n/)
    child.kill(signal)
    return done
  }
  expect(await interrupt('SIGINT')).toMatchObject({ code: 130, stderr: expect.stringContaining('cancelled') })
  expect(readdirSync(binaries)).toEqual([])

  await interrupt('SIGKILL')
  process.kill(Number(box.read(pidFile)))
  const [draft] = readdirSync(binaries)
  expect(draft).toMatch(/^\.installing-/)
  execFileSync('touch', ['-t', '202001010000', join(binaries, draft)])
  box.write(join(box.userHome, 'go'), '')
  expect((await box.run(PREPARE)).code).toBe(0)
  expect(readdirSync(binaries)).toEqual(['3.0.76'])
})

test.each([
  ['a binary that dies', '#!/bin/sh\nkill -ILL $$\n', '', /illegal instruction/],
  ['a binary with no ACP', '#!/bin/sh\nexit 1\n', '', /did not answer over ACP/],
  ['a missing version', '', 'echo "npm error code ETARGET" >&2; exit 1', /has no Cline 3.0.76[\s\S]*3.0.57, 3.0.65/],
  ['a failed download', '', 'echo "npm error code ECONNRESET" >&2; exit 1', /ECONNRESET[\s\S]*npm view/],
])('%s is explained and not installed', async (_, binary, npmFirst, message) => {
  const { box, binaries } = await emptyHome(binary, npmFirst)
  expect(await box.run(PREPARE)).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(message) })
  expect(readdirSync(binaries)).toEqual([])
})

test('wrong names and a missing npm are explained before anything runs', async () => {
  const { box, calls } = await emptyHome()
  for (const adapter of ['codex', 'cline@latest', 'cline@../../x', 'cline@']) {
    expect((await box.run(['adapter', 'prepare', adapter])).code).toBe(2)
  }
  expect((await box.run(PREPARE, { env: { PATH: box.project } })).stderr).toMatch(/no npm on PATH[\s\S]*npmPath/)
  expect(calls()).toEqual([])
})

test("a project's own npm or binary does not run until it is trusted", async () => {
  const { box } = await emptyHome()
  writeProgram(join(box.project, 'tool'), `#!/bin/sh\ntouch '${box.project}/ran'\n`)
  for (const cli of [{ npmPath: './tool' }, { source: 'path', path: './tool' }]) {
    box.write('.oo.config.json', JSON.stringify({ adapters: { cline: { cli } } }))
    for (const verb of ['prepare', 'verify']) expect((await box.run(['adapter', verb, 'cline'])).code).toBe(3)
    expect((await box.run(['doctor'])).stdout).toContain('oneworks trust')
  }
  expect(box.exists('ran')).toBe(false)
})

test('a system cline that is the npm wrapper gives way to the real binary behind it', async () => {
  const { box, tools, calls } = await emptyHome()
  const wrapperPackage = join(box.root, 'lib', 'node_modules', 'cline')
  symlinkSync(writeProgram(join(wrapperPackage, 'bin', 'cline'), '#!/bin/sh\nexit 9\n'), join(tools, 'cline'))
  const platformPackage = join(wrapperPackage, 'node_modules', '@cline', `cli-${process.platform}-${process.arch}`)
  writeProgram(join(platformPackage, 'package.json'), '{}')
  symlinkSync(join(clineBinary(), '..'), join(platformPackage, 'bin'))
  box.configure({ cline: { cli: { source: 'system' } } })
  const found = await box.json([...PREPARE, '--json'])
  expect(found).toMatchObject({ source: 'system', gateProblem: null })
  expect(statSync(found.path).ino).toBe(statSync(clineBinary()).ino)
  expect(calls()).toEqual([])
  expect(box.proxy.attempts).toEqual([])
})
