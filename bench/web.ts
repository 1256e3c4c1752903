// The page in headless Chromium: its weight, long sessions, long lists, the delay of streamed text, and large reviews.
import { gzipSync } from 'node:zlib'
import type { Page } from 'playwright-core'
import { launchChromium } from '../test/web/chromium.js'
import { exchange, storeSessions } from '../test/web/stored-sessions.js'
import { type Box, withBox } from './box.js'
import { sessionWithChanges } from './changed-files.js'
import type { Bench } from './harness.js'

const reply = (index: number) =>
  `I changed **step ${index}**, because \`total\` ignored the quantity.\n\n\`\`\`ts\nconst sum = price * ${index}\n\`\`\`\n\nEnd ${index}.`
const sessionOf = (messages: number) => ({
  fields: { name: `${messages} messages` },
  events: Array.from({ length: messages / 2 }, (_, index) => exchange(`Step ${index}`, reply(index))).flat(),
})

export default async function (bench: Bench): Promise<void> {
  const browser = await launchChromium()
  try {
    await withBox({}, async (box) => {
      const others = Array.from({ length: 9_998 }, (_, index) => ({
        fields: { title: `Stored session ${index}`, project: `${box.root}/project-${index % 20}` },
      }))
      const short = storeSessions(box, [...others, sessionOf(50), sessionOf(5000)]).at(-2)
      const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, locale: 'en-US' })
      const { url } = await box.json(['web', '--json'])
      await firstLoad(bench, page, url.replace('/#', `/sessions/${short}#`))
      await opening(bench, page)
      await scrolling(bench, page)
      await streaming(bench, page, box)
      await reviewing(bench, page, box)
    })
  } finally {
    await browser.close()
  }
}

async function firstLoad(bench: Bench, page: Page, url: string): Promise<void> {
  const scripts: Promise<Buffer>[] = []
  page.on('response', (response) => response.url().endsWith('.js') && scripts.push(response.body()))
  await page.goto(url)
  await page.locator('.hljs-keyword').last().waitFor()
  await page.locator('.session-row').nth(10).waitFor()
  const bytes = (await Promise.all(scripts)).reduce((sum, script) => sum + gzipSync(script).length, 0)
  bench.record({
    name: 'Page: gzipped script on first load, with coloured code',
    unit: 'kB',
    value: bytes / 1000,
    target: { atMost: 247 },
  })
}

/** From the click in the list to the frame after the last message is drawn. */
async function opening(bench: Bench, page: Page): Promise<void> {
  const open = (messages: number) => async () => {
    await page.getByRole('link', { name: 'External Sessions' }).click()
    await page.getByText('No Cline history here').waitFor()
    return page.getByRole('link', { name: ` ${messages} messages` }).evaluate(
      async (link: HTMLElement, last) => {
        const start = performance.now()
        link.click()
        while (!document.querySelector('.items')?.textContent?.includes(last)) await new Promise(requestAnimationFrame)
        await new Promise((resolve) => setTimeout(resolve))
        return performance.now() - start
      },
      `End ${messages / 2 - 1}.`,
    )
  }
  await page.getByRole('searchbox').fill('0 messages')
  await bench.compare({
    name: 'Page: open a session of 5,000 messages',
    ours: open(5000),
    baseline: { name: '50 messages', sample: open(50) },
    target: { atMostTimes: 2 },
  })
  await page.getByRole('searchbox').fill('')
}

async function scrolling(bench: Bench, page: Page): Promise<void> {
  await page.locator('.session-row').nth(10).waitFor()
  const frames = await page.locator('.session-list').evaluate(async (list) => {
    const times: number[] = []
    for (let frame = 0; frame <= 300; frame++) {
      times.push(await new Promise(requestAnimationFrame))
      list.scrollTop += 100
    }
    if (list.scrollTop < 29_000 || list.scrollHeight < 250_000) throw new Error('The list is short, or did not scroll.')
    return times.slice(1).map((time, index) => time - (times[index] as number))
  })
  // At 60 Hz, a frame of 33 ms is one dropped.
  bench.record({ name: 'Page: frame while scrolling 10,000 sessions, p95', value: p95(frames), target: { atMost: 20 } })
}

/** From the model's write, through Cline and the server, to the frame that shows the word. */
async function streaming(bench: Bench, page: Page, box: Box): Promise<void> {
  // The model serialises each chunk as it writes it, so each word is the time at which it left.
  const clock = { toJSON: () => `${Date.now()}. ` } as unknown as string
  const words = Array.from({ length: 100 }, () => clock)
  box.model.script = () => ({ text: ['At ', ...words], pauseMs: 50 })
  await page.getByRole('link', { name: 'New session', exact: true }).click()
  await page.getByRole('textbox', { name: 'Prompt' }).fill('Count')
  await page.keyboard.press('Enter')
  const delays = await page.evaluate(async (count) => {
    const times: number[] = []
    const deadline = Date.now() + 60_000
    while (times.length < count) {
      if (Date.now() > deadline) throw new Error('The reply did not arrive.')
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))
      const text = document.querySelector('.items > .markdown')?.textContent
      for (const sent of text?.match(/\d{13}/g)?.slice(times.length) ?? []) times.push(Date.now() - Number(sent))
    }
    return times
  }, words.length)
  bench.record({ name: 'Page: model to streamed text on screen, p95', value: p95(delays), target: { atMost: 100 } })
}

/** From the click on a turn's card to the frame after its first diff is drawn. */
async function reviewing(bench: Bench, page: Page, box: Box): Promise<void> {
  await page.goto(new URL(`/sessions/${await sessionWithChanges(box)}`, page.url()).href)
  const review = (turn: number) => async () => {
    const ms = await page
      .getByRole('button', { name: 'Review', exact: true })
      .nth(turn - 1)
      .evaluate(async (button: HTMLElement) => {
        const start = performance.now()
        button.click()
        while (!document.querySelector('.reviewed .diff-line')) await new Promise(requestAnimationFrame)
        await new Promise((resolve) => setTimeout(resolve))
        return performance.now() - start
      })
    await page.locator('.panel header').getByRole('button', { name: 'Close' }).click()
    return ms
  }
  await bench.compare({
    name: 'Page: review a turn that changed 3,000 files',
    ours: review(2),
    baseline: { name: '300 files', sample: review(1) },
    target: { atMostTimes: 3 },
    rounds: 5,
  })
  await bench.compare({
    name: 'Page: review a diff of 20,000 lines',
    ours: review(3),
    baseline: { name: '2,000 lines', sample: review(4) },
    target: { atMostTimes: 3 },
    rounds: 5,
  })
}

function p95(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length * 0.95)] as number
}
