import { execFileSync } from 'node:child_process'
import { expect } from 'vitest'
import { deferred } from '../support/deferred.js'
import { callTool, runCommands, sandbox, steps } from '../support/index.js'
import {
  act,
  browserTest,
  button,
  conversation,
  inspect,
  openApp,
  promptField,
  send,
  sessionList,
  statusIs,
} from './browser.js'

const UNASKED = { permissions: { defaultMode: 'bypassPermissions' } }
const CART = 'export function total(items) {\n  return items.reduce((sum, item) => sum + item.price, 0)\n}\n'
const FIXED = CART.replace('item.price', 'item.price * item.quantity')

browserTest('a turn’s changes are reviewed, commented on, undone, redone and rewound', async () => {
  const fix = callTool('editor', { path: 'cart.js', old_text: 'item.price', new_text: 'item.price * item.quantity' })
  const box = await sandbox({ config: UNASKED, script: steps(fix, runCommands('echo Fixed the total. > NOTES.md')) })
  box.write('cart.js', CART)
  const page = await openApp(box)
  await send(page, 'Fix the total')
  await conversation(page).getByText('Changed 2 files').waitFor()
  await statusIs(page, 'Ready')
  await button(page, 'Review').click()
  const panel = page.getByRole('complementary', { name: 'Changes' })
  const cart = panel.getByRole('region', { name: 'cart.js' })
  await cart.locator('.added .hljs-keyword').waitFor()
  await button(cart, 'Comment on line 2').click()
  await page.keyboard.type('Quantity may be missing')
  await page.keyboard.press('Enter')
  await page.locator('.composer').getByText('cart.js:2').waitFor()
  await inspect(page, 'review')

  await button(panel, 'Undo NOTES.md').click()
  await page.getByText('Took back the changes to 1 file.').waitFor()
  expect([box.exists('NOTES.md'), box.read('cart.js')]).toEqual([false, FIXED])
  await button(panel, 'Redo').click()
  await page.getByText('Put back the changes to 1 file.').waitFor()
  expect(box.read('NOTES.md')).toBe('Fixed the total.\n')

  const mine = FIXED.replace('quantity', 'count')
  box.write('cart.js', mine)
  await button(panel, 'Undo this turn').click()
  await panel.getByRole('alert').getByText('cart.js').waitFor()
  expect([box.exists('NOTES.md'), box.read('cart.js')]).toEqual([true, mine])
  await inspect(page, 'clash')
  await button(panel, 'Overwrite my changes').click()
  await expect.poll(() => box.read('cart.js')).toBe(CART)
  await button(panel, 'Redo').click()
  await expect.poll(() => box.read('cart.js')).toBe(mine)
  await button(panel.locator('header'), 'Close').click()

  box.model.script = steps(runCommands('touch guard.js; chmod +x NOTES.md'), { text: 'Guarded.' })
  await send(page, 'See my comment')
  await conversation(page)
    .getByRole('button', { name: /^guard\.js/ })
    .click()
  await panel.getByRole('region', { name: 'guard.js' }).getByText('It is empty.').waitFor()
  await panel
    .getByRole('region', { name: 'NOTES.md' })
    .getByText(/^Its mode changed from 6/)
    .waitFor()
  await button(panel.locator('header'), 'Close').click()
  expect(box.model.requests.at(-1).prompt).toMatch(/cart\.js:2\n> return .*item\.quantity.*\nQuantity may be missing/)
  await statusIs(page, 'Ready')

  await button(page, 'Rewind to this prompt').last().click()
  await button(page.getByRole('dialog'), 'Rewind').waitFor()
  await inspect(page, 'rewind')
  await button(page.getByRole('dialog'), 'Rewind').click()
  await conversation(page).getByText('Guarded.').waitFor({ state: 'detached' })
  await expect.poll(() => promptField(page).inputValue()).toMatch(/^See my comment/)
  expect(box.exists('guard.js')).toBe(false)
  await sessionList(page).getByRole('link', { name: /Fork/ }).click()
  await conversation(page).getByText('Guarded.').waitFor()
})

browserTest('four worktrees work at once and are applied in turn, and unapplied work is not dropped', async () => {
  const names = ['north', 'east', 'south', 'west']
  const { promise: allStarted, resolve } = deferred()
  const started = new Set()
  const box = await sandbox({
    config: UNASKED,
    script: async (request) => {
      const name = names.find((each) => request.prompt.includes(`Go ${each}`))
      if (started.add(name).size === names.length) resolve()
      await allStarted
      return steps(callTool('editor', { path: 'map.txt', old_text: name, new_text: name.toUpperCase() }))(request)
    },
  })
  const map = (done: number) =>
    names.map((name, index) => (index < done ? name.toUpperCase() : name)).join('\n-\n-\n-\n')
  box.write('map.txt', map(0))
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com']
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Start']])
    execFileSync('git', args, { cwd: box.project, env: box.env, stdio: 'ignore' })

  const page = await openApp(box)
  for (const name of names) {
    await sessionList(page).getByRole('link', { name: 'New session', exact: true }).click()
    await page.getByRole('switch', { name: 'In a worktree' }).click()
    if (name === 'west') await inspect(page, 'worktree-start')
    await send(page, `Go ${name}`)
  }
  await conversation(page).getByText('Changed 1 file').waitFor()
  await act(page, 'Delete')
  await button(page, 'Delete').click()
  await button(page, 'Delete anyway').waitFor()
  await inspect(page, 'unsaved-work')
  await button(page, 'Cancel').click()

  for (const [index, name] of names.entries()) {
    await sessionList(page).getByText(`Go ${name}`).click()
    await conversation(page).getByText(`Go ${name}`).waitFor()
    await button(page, 'Review').click()
    expect(box.read('map.txt')).toBe(map(index))
    await button(page, 'Apply to my project').click()
    await page.getByText('Applied the changes to 1 file.').waitFor()
  }
  expect(box.read('map.txt')).toBe(map(4))
  await inspect(page, 'applied')
  await act(page, 'Delete')
  await button(page, 'Delete').click()
  await expect.poll(() => page.locator('.session-row').count()).toBe(3)
})
