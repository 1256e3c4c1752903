import { readdirSync, readFileSync, unlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { layoutOf } from '../../src/platform/paths.js'
import { sandbox } from '../support/index.js'

test('bytecode is kept once there is a server, and replaced when it is cut short or from another build', async () => {
  const box = await sandbox()
  const folder = layoutOf(box.home).compiled
  unlinkSync(folder)
  await box.run(['--help'])
  expect(box.exists(folder)).toBe(false)

  const use = async () => {
    expect(await box.json(['list', '--json'])).toEqual([])
    await box.run(['server', 'stop'])
  }
  await use()
  await expect.poll(() => readdirSync(folder)).toEqual(['print', 'server-main'])
  const files = readdirSync(folder).map((name) => join(folder, name))
  for (const spoil of [(bytes) => bytes.subarray(0, 5000), (bytes) => bytes.fill('0', 0, 1)]) {
    const spoilt = files.map((file) => spoil(readFileSync(file)))
    for (const [index, file] of files.entries()) writeFileSync(file, spoilt[index])
    await use()
    await expect
      .poll(() => files.map((file, index) => readFileSync(file).equals(spoilt[index])))
      .toEqual([false, false])
  }
})
