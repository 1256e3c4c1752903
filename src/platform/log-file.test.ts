import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { appendLog } from './log-file.js'

it('rotates, keeping the newest lines in two bounded files', () => {
  const folder = mkdtempSync(join(tmpdir(), 'ow-log-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  for (let line = 0; line < 500; line++) appendLog(join(folder, 'a.log'), `line-${line} ${'x'.repeat(9000)}`)
  const texts = readdirSync(folder)
    .sort()
    .map((name) => readFileSync(join(folder, name), 'utf8'))
  expect(texts.map((text) => text.length < 1_100_000)).toEqual([true, true])
  expect(texts[0]).toContain('line-499 ')
})
