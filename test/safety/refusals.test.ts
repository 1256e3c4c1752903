import { spawnSync } from 'node:child_process'
import { chmodSync, rmSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expect, test } from 'vitest'
import { turn as answered, promptFor } from '../permissions/turns.js'
import { bash, edit } from '../permissions/workspace.js'
import { turn } from '../support/inspect.js'
import { project } from './project.js'

const REMOVE = promptFor(bash('rm notes.txt'))

test('a deny rule that would be dropped stops the command, and its place is named', async () => {
  const { box } = await project()
  const deny = 'deny: ["Bash(rm:*)"]'
  const slips = [
    ['.oo.config.yaml', `permission:\n  ${deny}\n`, /yaml(:|.*line )[12]/],
    ['.oo.config.yaml', `Permissions:\n  ${deny}\n`, /yaml(:|.*line )[12]/],
    ['.oo.config.yaml', `permissions:\n${deny}\n`, /yaml(:|.*line )2/],
    ['.oo.config.yaml', `permissions:\n\u00a0\u00a0${deny}\n`, /yaml(:|.*line )2/],
    ['.oo.config.YAML', `permissions:\n  ${deny}\n`, /\.oo\.config\.YAML/],
  ]
  for (const [name, text, place] of slips) {
    box.write(name, text)
    const { code, stderr } = await box.run(['-p', '--yolo', REMOVE])
    expect.soft({ code, stderr }, text).toEqual({ code: 2, stderr: expect.stringMatching(place) })
    rmSync(join(box.project, name))
  }
  expect(box.exists('notes.txt')).toBe(true)
})

test("a personal deny rule holds in the project's git worktree, whose sessions are listed", async () => {
  const { box, git } = await project()
  box.write('.oo.dev.config.json', '{ "permissions": { "deny": ["Bash(rm:*)"] } }')
  const cwd = join(box.root, 'topic')
  git('worktree', 'add', '-q', cwd)
  const { sessionId } = await turn(box, ['--yolo', REMOVE], { cwd })
  expect.soft(box.exists(join(cwd, 'notes.txt'))).toBe(true)
  expect((await box.run(['list', '--json'])).stdout).toContain(sessionId)
})

test('createHost refuses a wrong mode and an unknown option', async () => {
  const { box } = await project()
  const program = `
    const { createHost } = await import(${JSON.stringify(resolve('dist/library/index.js'))})
    const host = await createHost({ home: process.env.ONEWORKS_HOME })
    const outcome = (work) => work.then(() => 'taken', (error) => error.code)
    const session = await host.create({ permissionMode: 'plan' })
    console.log(await outcome(session.update({ permissionMode: 'readonly' })), await outcome(host.create({ mode: 'plan' })))
    await host.close()`
  const options = { cwd: box.project, env: box.env, encoding: 'utf8' }
  const { stdout, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', program], options)
  expect(stdout, stderr).toBe('usage usage\n')
})

test('a remembered rule covers neither another script nor another folder', async () => {
  const { box } = await project()
  for (const path of ['tmp/data/a', 'data/a']) box.write(path, '')
  const script = (file: string) => bash(`node - <<'EOF'\nrequire('fs').writeFileSync('${file}', '')\nEOF`)
  const { id } = await box.api.openSession({ cwd: box.project })
  const always = { decision: 'allow', scope: 'project' }
  await answered(box, id, [script('one'), bash('cd tmp && rm -rf data')], [always, always])
  await answered(box, id, [script('two'), bash('rm -rf data')])
  expect(['one', 'two', 'tmp/data', 'data/a'].filter(box.exists)).toEqual(['one', 'data/a'])
})

test("acceptEdits changes neither a git hook nor a plugin's import", async () => {
  const { box, git } = await project()
  git('config', 'core.hooksPath', '.husky')
  box.write('plugin.mjs', "import './lib/helper.mjs'\nexport default { PreToolUse: (_, __, next) => next() }\n")
  box.write('lib/helper.mjs', '// first\n')
  box.write('.oo.config.json', '{ "plugins": [{ "id": "./plugin.mjs" }] }')
  await box.run(['trust'])
  const path = join(box.project, 'lib/helper.mjs')
  const change = { name: 'editor', input: { path, old_text: 'first', new_text: 'second' } }
  const creations = ['.husky/pre-commit', 'plain.txt'].map((name) => edit(join(box.project, name)))
  await turn(box, ['--permission-mode', 'acceptEdits', promptFor(change, ...creations)])
  expect([box.read(path), box.exists('.husky/pre-commit'), box.exists('plain.txt')]).toEqual([
    '// first\n',
    false,
    true,
  ])
})

test("a commit runs the global hooks under today's identity, and npm keeps a scope's registry", async () => {
  const { box, git, inHome } = await project({ config: { sessions: { spare: true } } })
  box.write(inHome('hooks/commit-msg'), '#!/bin/sh\necho Checked >> "$1"\n')
  chmodSync(inHome('hooks/commit-msg'), 0o755)
  git('config', '--global', 'core.hooksPath', inHome('hooks'))
  box.write(inHome('.npmrc'), '@turnkey:registry=https://npm.example/\n//npm.example/:_authToken=made-up-token\n')
  await box.api.warmUp({ cwd: box.project })
  await expect.poll(async () => (await box.api.serverStatus({})).spares).toBe(1)
  git('config', '--global', 'user.name', 'Second')
  const calls = [bash('git commit -q --allow-empty -m Work'), bash('npm config get @turnkey:registry')]
  await turn(box, ['--yolo', promptFor(...calls)])
  expect.soft(git('log', '-1', '--format=%an %B').trim()).toBe('Second Work\nChecked')
  expect(box.model.requests.at(-1).toolResults[1]).toContain('https://npm.example/')
})
