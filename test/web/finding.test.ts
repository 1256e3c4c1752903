import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import type { SessionEvent } from '../../src/protocol/events.js'
import { sandbox } from '../support/index.js'
import { act, browserTest, button, conversation, inspect, openApp, sessionList } from './browser.js'
import { exchange, storeSessions } from './stored-sessions.js'

const chatter = (count: number, word: string) =>
  Array.from({ length: count }, (_, index) => exchange(`${word} ${index}.`, `Answer ${word} ${index}.`)).flat()

/** The text of the first highlighted range, if nothing covers or clips it. */
const markInView = (page) =>
  page.evaluate(() => {
    const [range] = CSS.highlights.get('found') ?? []
    const { x, y } = range?.getBoundingClientRect() ?? { x: 0, y: 0 }
    return range?.startContainer.parentElement.contains(document.elementFromPoint(x + 2, y + 4)) && String(range)
  })

browserTest(
  'a long session pages back without moving the reader; a search opens at its match, whole and current',
  async () => {
    const box = await sandbox()
    const output = Array.from({ length: 200 }, (_, line) => (line === 120 ? 'the Kingfisher dives' : `line ${line}`))
    const [asked, ...ended] = exchange('Read the notes', 'Read.')
    const call = { callId: 'a', name: 'read_files', kind: 'read', subjects: ['notes.txt'], input: {} } as const
    const buried: SessionEvent[] = [
      asked,
      { type: 'tool.called', call: { ...call, subjects: [...call.subjects] } },
      { type: 'tool.ended', callId: 'a', status: 'completed', output: output.join('\n') },
      ...ended,
    ]
    const [late] = storeSessions(box, [
      { fields: { title: 'Quiet' } },
      { events: [...chatter(100, 'Before'), ...buried, ...chatter(100, 'After')] },
      { events: exchange('中文', `${'这是一段很长的开场白'.repeat(8)}翠鸟${'后面还有很多字'.repeat(20)}`) },
      ...Array.from({ length: 230 }, (_, index) => ({ events: exchange(`Flock ${index}`, 'A starling.') })),
      { events: Array.from({ length: 100 }, (_, index) => exchange(`Question ${index}.`, `Answer ${index}.`)).flat() },
    ])
    const page = await openApp(box)
    await sessionList(page).getByText('Question 0.').click()
    await conversation(page).getByText('Answer 99.').waitFor()
    const said = page.locator('.said')
    expect(await said.count()).toBeLessThan(50)
    expect((await said.last().boundingBox()).y).toBeLessThan(800)

    const oldest = conversation(page).getByText(await said.first().textContent())
    const top = await oldest.evaluate((element) => {
      element.closest('.viewport').scrollTop = 0
      return element.getBoundingClientRect().y
    })
    await expect.poll(() => said.count()).toBeGreaterThan(40)
    expect(Math.abs((await oldest.boundingBox()).y - top)).toBeLessThan(2)
    await expect
      .poll(() =>
        conversation(page)
          .evaluate((box) => box.scrollTo(0, 0))
          .then(() => said.count()),
      )
      .toBe(100)
    expect(await said.allTextContents()).toEqual(Array.from({ length: 100 }, (_, index) => `Question ${index}.`))
    await button(page, 'Go to the latest').click()
    expect((await said.last().boundingBox()).y).toBeLessThan(800)

    const search = sessionList(page).getByRole('searchbox')

    await search.fill('kingfisher dives')
    await sessionList(page)
      .getByRole('link', { name: /Kingfisher/ })
      .click()
    await expect.poll(() => markInView(page)).toBe('Kingfisher dives')
    expect(await page.locator('.said').count()).toBeLessThan(50)
    await inspect(page, 'match', ['wide'])
    await page.reload()
    await expect.poll(() => markInView(page)).toBe('Kingfisher dives')
    await button(page, 'Go to the latest').click()
    await expect
      .poll(async () => (await conversation(page).getByText('Answer After 99.').boundingBox()).y)
      .toBeLessThan(800)

    await search.fill('翠鸟')
    const [word, snippet] = await Promise.all(
      ['.snippet b', '.snippet'].map((part) => page.locator(part).boundingBox()),
    )
    expect(word.y + word.height).toBeLessThanOrEqual(snippet.y + snippet.height)

    await search.fill('starling')
    await page.locator('.snippet', { hasText: 'starling' }).first().waitFor()
    const toEnd = () => page.locator('.session-list').evaluate((list) => list.scrollTo(0, list.scrollHeight))
    await expect.poll(() => toEnd().then(() => button(page, 'Show more results').count())).toBe(1)
    await button(page, 'Show more results').click()
    await expect.poll(() => toEnd().then(() => sessionList(page).getByText('Flock 0', { exact: true }).count())).toBe(1)

    await search.fill('albatross')
    await sessionList(page).getByText('Nothing matches.').waitFor()
    await box.api.sendPrompt({ session: late, text: 'An albatross, at last' })
    await page.locator('.snippet', { hasText: 'albatross' }).waitFor()
  },
)

browserTest('forks and projects of one name are told apart, and a closed project stays closed', async () => {
  const box = await sandbox()
  const [work, play, gone] = ['work/api', 'play/api', 'gone'].map((name) => join(box.root, name))
  for (const folder of [work, play]) mkdirSync(join(folder, '.oo'), { recursive: true })
  storeSessions(
    box,
    [work, play, gone].map((cwd, index) => ({
      fields: { cwd, project: cwd },
      events: exchange(`Task ${index}`, 'Done.'),
    })),
  )
  const page = await openApp(box)
  await sessionList(page)
    .getByRole('button', { name: /^play\/api/ })
    .click()
  await page.reload()
  await sessionList(page)
    .getByRole('button', { name: /^work\/api/, expanded: true })
    .waitFor()
  await sessionList(page)
    .getByRole('button', { name: /^play\/api/, expanded: false })
    .waitFor()

  await sessionList(page).getByText('Task 0').click()
  for (const count of [1, 2]) {
    const before = page.url()
    await act(page, 'Fork')
    await page.waitForURL((url) => url.href !== before)
    await expect.poll(() => page.locator('.origin').count()).toBe(count)
  }
  expect(new Set(await page.locator('.session-row', { hasText: 'Task 0' }).allTextContents()).size).toBe(3)

  await sessionList(page).getByText('Task 2').click()
  await page.getByRole('heading', { name: 'Task 2' }).waitFor()
  await act(page, 'Fork')
  expect(await page.getByRole('alert').textContent()).not.toContain('--')
  await inspect(page, 'forks')
  await button(page, 'Continue in my project').click()
  await expect.poll(() => box.api.listSessions({ cwd: box.project })).toMatchObject([{ title: 'Task 2' }])
})
