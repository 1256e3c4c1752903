import { expect, test } from 'vitest'
import { sandbox, steps, writeFile } from '../support/index.js'
import { FIREFOX, openFirefox } from './firefox.js'

const skipped = !FIREFOX && process.env.CI !== 'true'
if (skipped) process.stderr.write('No Firefox was found on PATH or in FIREFOX_PATH: skipped its test.\n')

test.skipIf(skipped)('the main path works in Firefox', async () => {
  const box = await sandbox({ script: steps(writeFile('heron.js', 'const legs = 2'), { text: 'A **wading** bird.' }) })
  const page = await openFirefox(box)
  await page.goto((await box.json(['web', '--json'])).url)

  await page.find('.picker', 'vendor/test-model')
  await page.click('textarea')
  await page.type('Describe a heron')
  await page.click('[aria-label=Send]:enabled')
  await page.find('.ask .hljs-keyword', 'const')
  await page.click('.ask button', 'Allow once')
  await page.find('.markdown strong', 'wading')
  expect(box.read('heron.js')).toBe('const legs = 2')
  await page.click('textarea')
  await page.type('half a thought')
  await page.reload()
  await page.find('textarea', 'half a thought')

  await page.click('[type=search]')
  await page.type('wading')
  await page.click('.snippet', 'wading')
  await expect.poll(() => page.value('[...(CSS.highlights.get("found") ?? [])].join()')).toBe('wading')
  await page.click('.changes button', 'Review')
  await page.click('.panel button:enabled', 'Undo this turn')
  await page.find('.toasts', 'Took back')
  expect(box.exists('heron.js')).toBe(false)
  if (process.env.SCREENSHOTS) await page.screenshot(`${process.env.SCREENSHOTS}/firefox.png`)
  expect(page.faults).toEqual([])
})
