import { expect } from 'vitest'
import { authorizationServer, remoteServer } from '../mcp/servers.js'
import { STDIO_SERVER } from '../permissions/mcp-servers.js'
import { callTool, runCommands, sandbox, steps, writeFile } from '../support/index.js'
import {
  browserTest,
  button,
  conversation,
  inspect,
  newTab,
  openApp,
  promptField,
  send,
  sessionList,
  statusIs,
} from './browser.js'

const CART = `export function total(items, discount = 0) {
  const sum = items.reduce((sum, item) => sum + item.price, 0)
  return Math.round(sum * (1 - discount) * 100) / 100
}
`
const SUMMARY = `The total now counts **every unit**:

\`\`\`js
total([{ price: 4.5, quantity: 2 }]) // 9
\`\`\`

| Case | Before | After |
|---|---|---|
| Two of one item | 4.50 | 9.00 |

- [x] \`total\` multiplies by the quantity
- [ ] See [the guide](https://example.com/guide)`

browserTest('a new session: an edit is approved from its diff, a command is rejected, another fails', async () => {
  const script = steps(
    { reasoning: 'The quantity may be ignored.', ...callTool('read_files', { files: [{ path: 'cart.js' }] }) },
    {
      text: 'The sum ignores `quantity`, so two of one item cost the same as one.',
      ...callTool('editor', { path: 'cart.js', old_text: 'item.price,', new_text: 'item.price * item.quantity,' }),
    },
    runCommands('touch unwanted.txt # \u202etxt'),
    runCommands('mkdir out; node -e "console.log(6 * 7); process.exit(3)"'),
    { text: SUMMARY },
  )
  const box = await sandbox({ script, config: { mcpServers: { docs: STDIO_SERVER } } })
  box.write('cart.js', CART)
  const page = await openApp(box)
  await page.getByText('vendor/test-model').waitFor()
  await inspect(page, 'start')
  // A headless browser is always in focus, and shows no notifications.
  await page.evaluate(() => {
    document.hasFocus = () => false
    window.notified = []
    window.Notification = class {
      static requestPermission = async () => 'granted'
      constructor(title, { body }) {
        window.notified.push(`${title}: ${body}`)
      }
    }
  })
  await button(page, 'Settings').click()
  await page.getByRole('menuitemcheckbox', { name: 'Notify me' }).click()
  await page.keyboard.press('Escape')
  await page.getByRole('menu').waitFor({ state: 'detached' })

  await send(page, 'The cart total is wrong for two of one item')
  const edit = page.getByRole('region', { name: 'Make this edit?' })
  expect(await edit.locator('.removed').textContent()).toContain('sum + item.price, 0)')
  expect(await edit.locator('.added').textContent()).toContain('sum + item.price * item.quantity, 0)')
  await expect.poll(() => page.title()).toMatch(/^\(1\) Needs you/)
  await sessionList(page).getByRole('img', { name: 'Needs you' }).waitFor()
  expect(await page.evaluate(() => window.notified)).toEqual(['Needs you: The cart total is wrong for two of one item'])
  expect(box.read('cart.js')).toBe(CART)
  await inspect(page, 'approval')
  await button(edit, 'Allow once').click()

  const command = page.getByRole('region', { name: 'Run this command?' })
  expect(await command.locator('pre').textContent()).toBe('touch unwanted.txt # U+202Etxt')
  await page.keyboard.press('Alt+Shift+R')
  await command.getByText('process.exit').first().waitFor()
  await inspect(page, 'command')
  await page.keyboard.press('Alt+Shift+Y')

  await statusIs(page, 'Ready')
  await page.getByRole('cell', { name: '9.00' }).waitFor()
  expect(box.read('cart.js')).toContain('item.price * item.quantity')
  expect(box.exists('unwanted.txt')).toBe(false)
  const outcomes = await page.locator('.tool-status').allTextContents()
  expect(outcomes.map((text) => text.trim())).toEqual(['Succeeded', 'Succeeded', 'You rejected it', 'Failed'])
  expect(await page.locator('.tool.failed pre').textContent()).toContain('42')
  await page.locator('.code-block .hljs-number').first().waitFor()
  await expect.poll(() => page.locator('.facts').textContent()).toMatch(/docs: connected.*5K in · 100 out/)
  await inspect(page, 'conversation')
  expect(await page.getByText('The quantity may be ignored.').count()).toBe(0)
  await button(page, 'Reasoning').click()
  await page.getByText('The quantity may be ignored.').waitFor()
  expect(await page.title()).not.toContain('Needs you')
})

browserTest('eight tabs share one approval, an answer is remembered, and an MCP server is signed in to', async () => {
  const { url } = await remoteServer(await authorizationServer())
  const box = await sandbox({
    config: { mcpServers: { tracker: { url: `${url}/mcp` } } },
    script: steps(runCommands('mkdir -p made'), writeFile('note.txt', 'once')),
  })
  const first = await openApp(box)
  await send(first, 'Make a folder')
  await button(first, 'Allow once').waitFor()
  const tabs = [first]
  // More tabs than a browser has connections to one host.
  while (tabs.length < 8) tabs.push(await newTab(first))
  const last = tabs[7]
  await button(last, 'For this session').click()

  const edits = [first, tabs[1]].map((tab) =>
    button(tab.getByRole('region', { name: 'Make this edit?' }), 'Allow once'),
  )
  const handles = await Promise.all(edits.map((edit) => edit.elementHandle()))
  await Promise.all(handles.map((handle) => handle.evaluate((element) => element.click())))
  for (const tab of tabs) {
    await conversation(tab).getByText('Done.').waitFor()
    expect(await tab.locator('.ask').count()).toBe(0)
    expect(await tab.locator('.tool.completed').count()).toBe(2)
  }
  expect(box.read('note.txt')).toBe('once')

  // The first tab watched the list for all of them.
  await Promise.all(tabs.slice(0, -2).map((tab) => tab.close()))
  await statusIs(last, 'Ready')
  await button(last, 'Sign in to tracker').click()
  const address = await last.getByRole('link', { name: 'Open the sign-in page' }).getAttribute('href')
  await inspect(last, 'mcp-sign-in', ['wide'])
  await fetch(address)
  await last.getByText('You are signed in.').waitFor()
  await button(last.getByRole('dialog'), 'Close').click()
  box.model.script = steps(runCommands('mkdir -p made'), { text: 'Ran unasked.' })
  await send(last, 'Again')
  await conversation(last).getByText('Ran unasked.').waitFor()
  await last.getByText('tracker: connected').waitFor()
  await promptField(last).pressSequentially('/tracker:')
  await last.getByRole('option', { name: /tracker:review.*<file>/ }).waitFor()
  await box.api.openSession({ cwd: box.project, name: 'later' })
  await sessionList(last).getByText('later').waitFor()
})
