import { chmodSync, copyFileSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { layoutOf } from '../../src/platform/paths.js'
import { countHealthySessions } from '../../src/store/health.js'
import { sandbox } from '../support/index.js'
import { assistant, createClineStore, prompt, text } from './cline-store.js'

async function stoppedWithOneSession() {
  const box = await sandbox()
  const cline = createClineStore(join(box.userHome, '.cline', 'data'), box.project)
  cline.add('a', {
    messages: [prompt('Go'), assistant(text(`${'word '.repeat(10_000)}middle${' word'.repeat(10_000)}`))],
  })
  cline.db.close()
  const [{ sessionId }] = (await box.json(['history', 'import', '--all', '--json'])).imported
  await box.run(['server', 'stop'])
  return { box, sessionId, ...layoutOf(box.home) }
}

test('after `server stop` the file alone is a backup, and damage to it is named with the way out', async () => {
  const { box, sessionId, database } = await stoppedWithOneSession()
  const backup = join(box.root, 'backup.db')
  copyFileSync(database, backup)
  const sound = readFileSync(backup)
  expect(countHealthySessions(backup)).toBe(1)

  const inValue = sound.indexOf('middle word')
  const page = inValue - (inValue % 16_384)
  for (const [from, to] of [
    [inValue, inValue + 10],
    [page, page + 16_384],
  ]) {
    writeFileSync(database, Buffer.from(sound).fill(0, from, to))
    const shown = await box.run(['show', sessionId])
    expect(shown).toMatchObject({ code: 1, stderr: expect.stringMatching(/is damaged.*oneworks doctor/s) })
    await box.run(['server', 'stop'])
    const doctor = await box.run(['doctor'])
    expect(doctor.stdout).toMatch(/failed.*sessions\.db is damaged.*\n.*-wal.*backup/)
    expect(shown.stderr + doctor.stdout).not.toContain('fault in oneworks')
  }
})

// Permissions do not bind root.
test.skipIf(process.getuid?.() === 0)('doctor notices a database or a home that cannot be written', async () => {
  const { box, database, root } = await stoppedWithOneSession()
  for (const [path, mode] of [
    [database, 0o600],
    [root, 0o700],
  ] as const) {
    chmodSync(path, mode - 0o200)
    const doctor = await box.run(['doctor'])
    chmodSync(path, mode)
    expect(doctor).toMatchObject({ code: 1, stdout: expect.stringMatching(/failed.*permission denied/) })
  }
})
