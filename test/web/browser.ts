import axe from 'axe-core'
import type { BrowserContextOptions, Locator, Page } from 'playwright-core'
import { expect, onTestFinished, test } from 'vitest'
import type { sandbox } from '../support/index.js'
import { CHROMIUM, launchChromium, NO_CHROMIUM } from './chromium.js'

type Box = Awaited<ReturnType<typeof sandbox>>

const skipped = !CHROMIUM && process.env.CI !== 'true'
if (skipped) process.stderr.write(`${NO_CHROMIUM}: skipped the browser tests of this file.\n`)
export const browserTest = test.skipIf(skipped)

const SIZES = {
  wide: { width: 1280, height: 800 },
  phone: { width: 390, height: 780 },
  sideways: { width: 780, height: 360 },
}

/** Opens the address that `oneworks web` gives. The test fails if the page throws, breaks its CSP or calls another host. */
export async function openApp(box: Box, options: BrowserContextOptions = {}) {
  const { url } = await box.json(['web', '--json'])
  const { origin } = new URL(url)
  const browser = await launchChromium()
  const context = await browser.newContext({
    viewport: SIZES.wide,
    locale: 'en-US',
    reducedMotion: 'reduce',
    ...options,
  })
  context.setDefaultTimeout(30_000)
  const faults: string[] = []
  context.on('weberror', (fault) => faults.push(String(fault.error().stack)))
  context.on('console', (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()))
  context.on('request', (request) => new URL(request.url()).origin === origin || faults.push(request.url()))
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail') console.error(await context.pages().at(-1)?.locator('main').ariaSnapshot())
    await browser.close()
    expect(faults).toEqual([])
  })
  const page = await context.newPage()
  await page.goto(url)
  return page
}

export async function newTab(page: Page, url = page.url()) {
  const tab = await page.context().newPage()
  await tab.goto(url)
  return tab
}

export const button = (scope: Page | Locator, name: string) => scope.getByRole('button', { name, exact: true })
export const promptField = (page: Page) => page.getByRole('textbox', { name: 'Prompt' })
export const conversation = (page: Page) => page.getByRole('region', { name: 'Conversation' })
export const sessionList = (page: Page) => page.getByRole('navigation', { name: 'Sessions' })
export const statusIs = (page: Page, status: string) =>
  page.locator('.page-header .badge', { hasText: status }).waitFor()

/** Waits until the settings beside the button are known, as a person who reads them would. */
export async function submit(page: Page, text: string, key = 'Enter') {
  await promptField(page).fill(text)
  await page.locator('.composer .primary:enabled').waitFor()
  await promptField(page).press(key)
}

/** Pastes or drops a text file. */
export const give = (page: Page, how: 'paste' | 'drop', name: string, tail = '') =>
  promptField(page).evaluate(
    (field, [how, name, tail]) => {
      const data = new DataTransfer()
      data.items.add(new File([`contents of ${name}`, tail], name, { type: 'text/plain' }))
      const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data }
      field.dispatchEvent(how === 'paste' ? new ClipboardEvent(how, init) : new DragEvent(how, init))
    },
    [how, name, tail],
  )

export async function pick(page: Page, picker: RegExp, option: string | RegExp) {
  await page.getByRole('button', { name: picker }).click()
  await page.getByRole('menuitemradio', { name: option }).click()
  await page.getByRole('menu').waitFor({ state: 'detached' })
}

export async function act(page: Page, name: string) {
  await button(page, 'Session actions').press('Enter')
  await page.getByRole('menuitem', { name }).press('Enter')
}

export async function send(page: Page, text: string, key = 'Enter') {
  await submit(page, text, key)
  await page.locator('.said, .queue').getByText(text).waitFor()
}

/**
 * Checks the screen in both themes and at both widths: axe finds nothing serious, and nothing sticks out sideways.
 * With SCREENSHOTS set to a folder, it also saves a picture of each.
 */
export async function inspect(page: Page, name: string, sizes: (keyof typeof SIZES)[] = ['wide', 'phone']) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source)
  for (const size of sizes) {
    await page.setViewportSize(SIZES[size])
    for (const colorScheme of ['dark', 'light'] as const) {
      await page.emulateMedia({ colorScheme })
      // A theme changes nothing but colours.
      const rules = colorScheme === 'dark' ? { runOnly: ['color-contrast', 'link-in-text-block'] } : {}
      const found = await page.evaluate(async (rules) => {
        await document.fonts.ready
        // A transition that another replaces never finishes: it rejects.
        const running = () => document.getAnimations().filter(({ playState }) => playState === 'running')
        do await Promise.allSettled([new Promise(requestAnimationFrame), ...running().map((each) => each.finished)])
        while (running().length)
        const { violations } = await window.axe.run({ resultTypes: ['violations'], preload: false, ...rules })
        const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')
        const boxes = [...document.querySelectorAll('html, .viewport, .start, .preview, .panel-body, .dialog')]
        return [
          ...serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)),
          ...boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => `too wide: ${box.className}`),
        ]
      }, rules)
      const screen = `${name}-${size}-${colorScheme}`
      if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${screen}.png` })
      expect.soft(found, screen).toEqual([])
    }
  }
  if (sizes.length > 1) await page.setViewportSize(SIZES.wide)
}
