import { expect } from 'vitest'
import { sandbox } from '../support/index.js'
import { browserTest, button, conversation, give, inspect, openApp, promptField, send, statusIs } from './browser.js'

const WORDS = Array.from({ length: 60 }, (_, index) => `w${index} `)
/** Those after the first two turns. */
const replies = async (page) => (await page.locator('.items > .markdown').allTextContents()).slice(2)

/** The second click comes when `between` has resolved, by when another button is under the pointer. */
async function slowDoubleClick(page, target, between) {
  await target.click()
  await between()
  await page.mouse.down({ clickCount: 2 })
  await page.mouse.up({ clickCount: 2 })
}

browserTest(
  'the composer queues, stops and attaches; a reload and a killed server lose and double nothing',
  async () => {
    const box = await sandbox({
      script: ({ prompt }) => (prompt.includes('你好') ? { text: 'Seen.' } : { text: 'Thinking hard', hang: true }),
    })
    const page = await openApp(box)
    await send(page, 'Think')
    await conversation(page).getByText('Thinking hard').waitFor()
    for (const text of ['Never mind', 'Second in line', `Third ${'and long '.repeat(40)}to its end`])
      await send(page, text, 'Alt+Enter')

    await give(page, 'paste', 'pasted.txt')
    await button(page, 'Remove pasted.txt').waitFor()
    await give(page, 'drop', 'dropped.txt')
    await give(page, 'drop', 'huge.txt', ' '.repeat(3_000_000))
    await page.getByRole('alert').getByText('huge.txt is over 2 MiB').waitFor()
    await inspect(page, 'queue')
    await page.reload()
    await button(page, 'Remove dropped.txt').waitFor()

    const queue = page.getByRole('region', { name: 'Queued' })
    await queue.getByRole('button', { name: /Third/ }).click()
    await queue.locator('.whole').getByText('to its end').waitFor()
    await button(queue, 'Edit').last().click()
    await expect.poll(() => promptField(page).inputValue()).toMatch(/^Third .* to its end$/)
    await slowDoubleClick(page, button(queue, 'Withdraw').last(), () =>
      page.getByText('Second in line').waitFor({ state: 'detached' }),
    )
    await button(page, 'Stop').dblclick()
    await button(page, 'Run them').waitFor()
    expect(await queue.locator('.clip').allTextContents()).toEqual(['Never mind'])
    await button(page, 'Withdraw').click()
    await queue.waitFor({ state: 'detached' })
    await statusIs(page, 'Ready')

    await button(page, 'Permission mode: Ask first').click()
    await inspect(page, 'modes')
    await page.getByRole('menuitemradio', { name: 'Accept edits' }).click()
    // The scripted model lists none.
    const json = [...'abcdefgh', 'other'].map((name) => ({ id: `vendor/${name}`, name, window: 64_000 }))
    await page.route('**/project/models', (route) => route.fulfill({ json }))
    await page.getByRole('button', { name: /^Model:/ }).click()
    await page.getByRole('menuitemradio', { name: 'vendor/a 64K tokens' }).waitFor()
    await inspect(page, 'models')
    await page.getByRole('menuitem', { name: 'Another model' }).click()
    await page.getByRole('dialog').getByRole('textbox').fill('OTH')
    await page.getByRole('option', { name: 'vendor/other' }).click()
    await page.keyboard.press('Enter')
    await button(page, 'Model: vendor/other').waitFor()

    // The Enter that picks a word of an input method must not send.
    await promptField(page).fill('')
    const devtools = await page.context().newCDPSession(page)
    await devtools.send('Input.imeSetComposition', { text: 'ni', selectionStart: 2, selectionEnd: 2 })
    await devtools.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 13 })
    await devtools.send('Input.insertText', { text: '你好' })
    await page.keyboard.press('Enter')
    await conversation(page).getByText('Seen.').waitFor()

    expect(await page.locator('.said > p').allTextContents()).toEqual(['Think', '你好'])
    const request = box.model.requests.at(-1)
    expect(request.model).toBe('vendor/other')
    expect(request.raw).toMatch(/contents of pasted\.txt.*contents of dropped\.txt/s)
    expect(request.raw).not.toContain('Never mind')
    expect(await box.api.listSessions({})).toMatchObject([{ permissionMode: 'acceptEdits' }])

    await statusIs(page, 'Ready')
    box.model.script = ({ prompt }) =>
      prompt.includes('Afterwards') ? { text: 'Back.' } : { text: WORDS, pauseMs: 40, hang: true }
    await send(page, 'Count')
    await conversation(page).getByText('w3').waitFor()
    await promptField(page).fill('half a thought')
    await page.reload()
    await expect.poll(() => replies(page)).toEqual([WORDS.join('').trim()])
    expect(await promptField(page).inputValue()).toBe('half a thought')
    await send(page, 'Afterwards', 'Alt+Enter')

    process.kill((await box.api.serverStatus({})).pid, 'SIGKILL')
    await page.getByText('The server is not answering').waitFor()
    await statusIs(page, 'Offline')
    expect(await page.locator('.spinner').count()).toBe(0)
    await inspect(page, 'offline')
    // The tab keeps its token: nobody opens this new address.
    await box.run(['web', '--no-open'])
    await page.getByText('The server is not answering').waitFor({ state: 'detached' })
    await page.locator('.items .notice.warning').waitFor()
    await button(page, 'Run them').waitFor()
    await inspect(page, 'interrupted')
    await button(page, 'Run them').click()

    await expect.poll(() => replies(page)).toEqual([WORDS.join('').trim(), 'Back.'])
    expect(await page.locator('.said > p').allTextContents()).toEqual(['Think', '你好', 'Count', 'Afterwards'])
    await statusIs(page, 'Ready')
    const live = await conversation(page).textContent()
    await page.reload()
    await expect.poll(() => conversation(page).textContent()).toBe(live)
  },
)
