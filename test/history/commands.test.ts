import { join } from 'node:path'
import { expect, test } from 'vitest'
import { sandbox } from '../support/index.js'
import { createClineStore } from './cline-store.js'

test('the commands say what they found, and exit by whether the job was done', async () => {
  const box = await sandbox()
  const history = (...args: string[]) => box.run(['history', ...args])
  expect(await history('list')).toMatchObject({
    code: 0,
    stdout: '',
    stderr: expect.stringContaining('no Cline history'),
  })
  expect(await history('list', '--source', 'typo')).toMatchObject({ code: 1 })
  const failed = await history('import', '--all', '--json')
  expect([failed.code, JSON.parse(failed.stdout).error.code]).toEqual([1, 'history_not_found'])
  expect(await history('import')).toMatchObject({ code: 2, stderr: expect.stringContaining('--all') })

  const cline = createClineStore(join(box.userHome, '.cline', 'data'), box.project)
  cline.add('good', { row: { prompt: 'Fix \x1b[2J it' } })
  cline.add('bad', { artifact: { version: 9 } })
  cline.add('far', { row: { cwd: '/no/such/project' } })
  cline.db.close()
  const listed = await history('list')
  expect(listed.stdout).toMatch(/^bad .* skipped.*\n {2}.*version 9.*\ngood .* new +Fix ␛\[2J it\n$/)
  expect(listed.stderr).toContain(`Scanned 3 sessions in ${cline.root}. 1 in other projects`)

  expect(await history('import', '--all')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^\w+ {2}good\n$/),
    stderr: expect.stringMatching(/bad: .*version 9.*\nImported 1 session\. Skipped: 1\./),
  })
  expect(await history('import', 'good', 'far')).toMatchObject({ code: 0 })
  expect(await history('import', 'bad')).toMatchObject({ code: 1 })
  expect(await box.json(['search', 'answer to', '--json'])).toHaveLength(1)
  expect(await box.json(['search', 'answer to', '--json', '--all-projects'])).toHaveLength(2)
})

test('Ctrl-C ends an import with whole sessions, and a second run brings the rest', async () => {
  const box = await sandbox()
  const cline = createClineStore(join(box.userHome, '.cline', 'data'), box.project)
  const total = 6000
  cline.db.transaction(() => {
    for (let index = 0; index < total; index++) cline.add(`s${index}`)
  })
  cline.db.close()
  await box.api.serverStatus({})

  const { child, done } = box.start(['history', 'import', '--all'])
  await expect.poll(() => box.api.listSessions({ limit: 1 }), { interval: 5 }).toHaveLength(1)
  child.kill('SIGINT')
  expect(await done).toMatchObject({ code: 130, stderr: expect.stringContaining('Run it again') })

  const { imported, skipped } = await box.json(['history', 'import', '--all', '--json'])
  expect(Math.min(imported.length, skipped.length)).toBeGreaterThan(0)
  expect((await box.api.listSessions({})).filter((session) => session.usage)).toHaveLength(total)
})
