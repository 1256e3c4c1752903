import { cpSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { checkNode } from '../../src/cli/doctor/set-up.js'
import { Database } from '../../src/platform/sqlite.js'
import { KEY, sandbox } from '../support/index.js'
import { answering, handshake, writeProgram } from './programs.js'

async function doctor(box, options?) {
  const { code, stdout } = await box.run(['doctor', '--json'], options)
  const { ok, checks } = JSON.parse(stdout)
  expect(code).toBe(ok ? 0 : 1)
  const said = ({ status, detail, hint = '' }) => `${status}: ${detail} ${hint}`.replaceAll('\n', ' ')
  return { ok, ...Object.fromEntries(checks.map((check) => [check.name, said(check)])) }
}

/** A sandbox whose Cline is a script, which starts at once. */
async function withScript(source = answering()) {
  const box = await sandbox()
  const path = writeProgram(join(box.root, 'cline'), source)
  box.configure({ cline: { cli: { source: 'path', path } } })
  return { box, path }
}

test('a sound set-up passes, shows no key, and is left exactly as it was', async () => {
  const box = await sandbox()
  await box.run(['list'])
  expect((await doctor(box)).server).toMatch(/^ok: Running as process \d+/)
  await box.run(['server', 'stop'])
  // A folder's own time moves, since doctor writes and deletes a file to see that it can.
  const files = () =>
    readdirSync(box.root, { recursive: true }).map((name) => {
      const stats = statSync(join(box.root, name))
      return [name, stats.isDirectory() || stats.mtimeMs]
    })
  const before = files()
  const { code, stdout } = await box.run(['doctor'])
  expect(code).toBe(0)
  expect(stdout.match(/^ok +\w+/gm)).toHaveLength(/^ok +sandbox/m.test(stdout) ? 9 : 8)
  expect(stdout).toMatch(/passes the gate[\s\S]*OPENAI_API_KEY[\s\S]*Not running[\s\S]*is sound/)
  expect(stdout).not.toContain(KEY)
  expect(files()).toEqual(before)
  expect(box.proxy.attempts).toEqual([])
})

test('each fault of the set-up comes with its mend, and hides no other', async () => {
  const { box } = await withScript()
  box.write('.cline/hooks/PreToolUse', '#!/bin/sh\n')
  box.write(join(box.userHome, '.cline/data/db/sessions.db'), 'not a database, though long enough to be read as one')
  expect(await doctor(box, { env: { OPENAI_API_KEY: undefined } })).toMatchObject({
    ok: false,
    trust: expect.stringMatching(/^failed: .*PreToolUse.*oneworks trust/),
    binary: expect.stringMatching(/^ok/),
    credentials: expect.stringMatching(/^failed: .*OPENAI_API_KEY/),
    history: expect.stringMatching(/^warning: .*damaged/),
  })
  box.write('.oo.config.yaml', 'permissions:\n  denny: []\n')
  expect(await doctor(box)).toMatchObject({
    config: expect.stringMatching(/^failed: .*\.oo\.config\.yaml:2/),
    binary: expect.stringMatching(/^skipped/),
    database: expect.stringMatching(/^ok/),
  })
})

test('a provider with no key selected fails, and a sign-in is a warning until a login is stored', async () => {
  const { box, path } = await withScript()
  const credentials = async (cline) => {
    box.configure({ cline: { cli: { path }, credentialEnv: undefined, baseUrl: undefined, ...cline } })
    return (await doctor(box)).credentials
  }
  expect(await credentials({ provider: 'anthropic' })).toMatch(/^failed: .*ANTHROPIC_API_KEY/)
  expect(await credentials({ provider: undefined })).toMatch(/^warning: .*oneworks init/)
  expect(await credentials({ provider: undefined, authMethod: 'cline' })).toMatch(/^warning: .*auth login/)
  box.write(join(box.home, 'oneworks-cline/login/providers.json'), '{"accessToken": "made-up"}')
  expect(await credentials({ provider: undefined, authMethod: 'cline' })).toMatch(/^ok/)
})

test('a damaged or newer database is named and not touched', async () => {
  const { box } = await withScript()
  const database = join(box.home, 'oneworks-cline', 'sessions.db')
  await box.run(['list'])
  await box.run(['server', 'stop'])
  const db = new Database(database)
  db.exec('PRAGMA wal_checkpoint(TRUNCATE)')
  const { page_size: page } = db.get('PRAGMA page_size')
  const damaged = readFileSync(database).fill(7, 2 * page, 3 * page)
  db.exec('PRAGMA user_version = 999; PRAGMA wal_checkpoint(TRUNCATE)')
  db.close()
  expect((await doctor(box)).database).toContain(`failed: ${database} was written by a newer release`)
  box.write(database, damaged)
  expect((await doctor(box)).database).toContain(`failed: ${database} is damaged`)
  expect(readFileSync(database).equals(damaged)).toBe(true)
})

test('a binary that is killed, fresh-only or absent is explained', async () => {
  const { box, path } = await withScript('#!/bin/sh\nkill -KILL $$\n')
  expect((await doctor(box)).binary).toMatch(/^failed: .*killed at launch/)
  writeProgram(path, answering(handshake({ agentInfo: { name: 'cline', version: '9.9.9' } })))
  expect((await doctor(box)).binary).toMatch(/^warning: 9.9.9 \(path\).*fresh-only.*adapter verify/)

  box.configure({ cline: { cli: { version: '9.9.9' } } })
  const binaries = join(box.home, 'oneworks-cline', 'cli')
  rmSync(binaries)
  expect((await doctor(box)).binary).toMatch(/^warning: .*not installed.*adapter prepare/)
  expect((await doctor(box, { env: { PATH: box.project } })).binary).toMatch(/^failed: .*no npm on PATH/)
  cpSync(path, join(binaries, '9.9.9', 'bin', 'cline'))
  expect((await doctor(box)).binary).toMatch(/^failed: 9.9.9 \(managed\).*adapter verify/)
})

test('an old Node fails', () => {
  const statuses = ['18.20.4', '20.9.0', '20.19.0', '24.1.0'].map((version) => checkNode(version).status)
  expect(statuses).toEqual(['failed', 'failed', 'ok', 'ok'])
})

test.runIf(process.platform === 'linux')('a missing sandbox is a warning, with the line that mends it', async () => {
  const { box } = await withScript()
  const found = await doctor(box, { env: { PATH: box.root } })
  expect(found.sandbox).toMatch(/^warning: .*commands ask\. .*bubblewrap/)
  box.configure({ config: { sandbox: { enabled: false } } })
  expect((await doctor(box)).sandbox).toMatch(/^skipped: sandbox\.enabled is false/)
})
