import { copyFileSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'libsql'
import { expect, test } from 'vitest'
import { promptFor } from '../permissions/turns.js'
import { bash } from '../permissions/workspace.js'
import { turn } from '../support/inspect.js'
import { project } from './project.js'

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=='

test("a moved file outlives its session, and rm keeps what lies in a session's own home", async () => {
  const { box, inHome } = await project()
  box.write('data.csv', 'only copy')
  const { sessionId } = await turn(box, ['--yolo', promptFor(bash('mv data.csv ~/backup.csv'))])
  const moves = ['~', '"$TMPDIR"'].map((folder) => bash(`mv notes.txt ${folder}/notes.txt`))
  await turn(box, ['--resume', sessionId, '--permission-mode', 'auto', promptFor(...moves)])
  const left = join(box.home, 'oneworks-cline/homes', sessionId, 'left.csv')
  box.write(left, 'only copy')
  expect.soft(await box.run(['rm', sessionId])).toMatchObject({ code: 1, stderr: expect.stringContaining('left.csv') })
  expect.soft(box.exists(left)).toBe(true)
  expect.soft((await box.run(['rm', '--force', sessionId])).code).toBe(0)
  expect([box.read(inHome('backup.csv')), box.exists('notes.txt')]).toEqual(['only copy', true])
})

test('after server stop the database file is a whole backup, and doctor names a damaged page', async () => {
  const { box } = await project()
  await turn(box, ['hello'])
  await box.run(['server', 'stop'])
  const [file, copy] = [join(box.home, 'oneworks-cline/sessions.db'), join(box.root, 'copy.db')]
  copyFileSync(file, copy)
  const database = new Database(copy)
  expect(database.prepare('SELECT id FROM sessions').all()).toHaveLength(1)
  database.close()

  writeFileSync(file, readFileSync(file).fill(0x55, 16_384))
  for (const command of ['doctor', 'list']) {
    const { code, stdout, stderr } = await box.run([command])
    expect.soft([code, stdout + stderr], command).toEqual([1, expect.stringContaining('damaged')])
    expect.soft(stdout + stderr).not.toContain('a fault in oneworks')
  }
})

test.each([401, 429])("after a %i, the prompt's image is in the next request", async (status) => {
  const error = { status, message: 'Not now.', headers: { 'retry-after': '0' } }
  const { box } = await project({ script: ({ prompt }) => (prompt.includes('Again') ? { text: 'Seen.' } : { error }) })
  box.write('a.png', Buffer.from(PNG, 'base64'))
  const { sessionId, code } = await turn(box, ['--attach', 'a.png', 'Look.'])
  expect([code, (await turn(box, ['--resume', sessionId, 'Again.'])).code]).toEqual([1, 0])
  expect(box.model.requests.at(-1).raw.split(PNG)).toHaveLength(2)
})
