import { execSync } from 'node:child_process'
import { chmodSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { scratchFolder } from '../../test/support/scratch-folder.js'
import { scrub } from './environment.js'
import { commandEnvironment } from './toolchains.js'

function setUp(files: Record<string, string>) {
  const root = scratchFolder({ 'project/a': '', ...files })
  const [cwd, home, folder, agentHome] = ['project', 'user', 'scratch', 'agent'].map((name) => join(root, name))
  const callerEnv = { PATH: process.env.PATH, HOME: home, XDG_CACHE_HOME: join(home, 'cache') }
  const turn = () => commandEnvironment({ scrubbed: scrub(callerEnv, [], []), callerEnv, cwd, folder, agentHome })
  const run = async (line: string) =>
    execSync(`(${line}) 2>&1 || true`, { cwd, env: (await turn())('open'), encoding: 'utf8' })
  return { home, agentHome, turn, run }
}

it('gives an open command the real home, and a confined one its own with the way to the toolchains', async () => {
  const { home, agentHome, turn } = setUp({ 'user/.rustup/settings.toml': '' })
  const environment = await turn()
  expect(environment('open')).toMatchObject({ HOME: home, XDG_CACHE_HOME: join(home, 'cache') })
  expect(environment('confined')).toMatchObject({ HOME: agentHome, RUSTUP_HOME: join(home, '.rustup') })
  expect(environment('confined').XDG_CACHE_HOME).toBeUndefined()
})

it("runs the user's global hooks, follows a change of identity, and offers no helper or editor", async () => {
  const config = (name: string) =>
    `[user]\nname = ${name}\nemail = a@example.com\n[core]\nhooksPath = ~/hooks\n[credential]\nhelper = made-up\n`
  const { home, run } = setUp({ 'user/.gitconfig': config('Old'), 'user/hooks/pre-commit': '#!/bin/sh\necho hooked\n' })
  chmodSync(join(home, 'hooks/pre-commit'), 0o755)
  expect(await run('git init -q && git add a && git commit')).toMatch(/hooked.*no terminal for an editor/s)
  writeFileSync(join(home, '.gitconfig'), config('New'))
  expect(await run('git commit -qm a && git log --format=%an; git config --global credential.helper')).toBe(
    'hooked\nNew\n',
  )
})

it("keeps npm's settings, whatever their words, and none of its credentials", async () => {
  const kept = [
    '@turnkey:registry=https://npm.example/',
    'init-author-name=A',
    'registry = https://auth.example/users/',
  ]
  const cut = [
    '//npm.example/:_authToken=x',
    '_auth = x',
    '@a:_password=x',
    'key="x"',
    'proxy=http://a:b@proxy.example',
  ]
  const { turn } = setUp({ 'user/.npmrc': `\ufeff${[...kept, ...cut].join('\r\n')}` })
  const copy = readFileSync((await turn())('open').NPM_CONFIG_USERCONFIG, 'utf8')
  expect(copy.trim().split('\n')).toEqual(kept)
})
