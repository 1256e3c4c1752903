import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { KEY, sandbox, steps, writeFile } from '../support/index.js'
import {
  browserTest,
  button,
  conversation,
  give,
  inspect,
  newTab,
  openApp,
  pick,
  promptField,
  send,
  sessionList,
  statusIs,
  submit,
} from './browser.js'

const NO_PROVIDER = { provider: undefined, credentialEnv: undefined, baseUrl: undefined, model: undefined }

browserTest('a prompt runs in the folder, the mode and the model that the page shows', async () => {
  const box = await sandbox({ script: steps(writeFile('made.txt', 'x')) })
  const [second, typed] = [join(box.root, 'second'), join(box.userHome, 'typed folder')]
  for (const folder of [second, typed]) mkdirSync(join(folder, '.oo'), { recursive: true })
  const page = await openApp(box)
  await promptField(page).fill('Make a file')

  await button(page, 'Project folder: my project').click()
  await page.getByRole('menuitem', { name: 'Another folder' }).click()
  const field = page.getByRole('dialog').getByRole('textbox')
  await field.fill('~/nowhere')
  await field.press('Enter')
  await page.getByRole('alert').getByText('There is no folder at ~/nowhere').waitFor()
  await field.fill('~/ty')
  await page.getByRole('option', { name: /typed folder/ }).waitFor()
  expect(await page.getByRole('alert').count()).toBe(0)
  await inspect(page, 'folder')
  for (const key of ['ArrowDown', 'Enter', 'Enter']) await field.press(key)
  await button(page, 'Project folder: typed folder').waitFor()
  await pick(page, /^Permission mode/, /^Plan/)

  const unchanged = async () => {
    await button(page, 'Project folder: typed folder').waitFor()
    await button(page, 'Permission mode: Plan').waitFor()
    expect(await promptField(page).inputValue()).toBe('Make a file')
  }
  await page.reload()
  await unchanged()
  await page.getByRole('link', { name: 'External Sessions' }).click()
  await page.goBack()
  await unchanged()
  const other = await newTab(page, (await box.json(['web', '--json'], { cwd: second })).url)
  await button(other, 'Project folder: second').waitFor()
  expect(await promptField(other).inputValue()).toBe('')
  await page.reload()
  await unchanged()

  // The config loosens while a page that shows the old one is open.
  await button(other, 'Permission mode: Ask first').waitFor()
  await button(other, 'Model: vendor/test-model').waitFor()
  await promptField(other).fill('Make it here')
  box.configure({ cline: { model: 'vendor/dear' }, config: { permissions: { defaultMode: 'bypassPermissions' } } })
  await other.keyboard.press('Enter')
  await other.getByRole('region', { name: 'Make this edit?' }).waitFor()
  expect(box.model.requests.map(({ model }) => model)).toEqual(['vendor/test-model'])
  expect(await box.api.listSessions({})).toMatchObject([{ cwd: second, permissionMode: 'default' }])
  await button(other, 'Allow once').click()
  await statusIs(other, 'Ready')
  expect([second, typed, box.project].map((folder) => box.exists(join(folder, 'made.txt')))).toEqual([
    true,
    false,
    false,
  ])

  // Another client loosens the session after the key was pressed, before this tab has heard of it.
  const [{ id }] = await box.api.listSessions({})
  const loosen = (route) =>
    box.api.updateSession({ session: id, permissionMode: 'dontAsk' }).then(() => route.continue())
  await other.route(`**/api/sessions/${id}`, loosen, { times: 1 })
  await submit(other, 'And again')
  await other.getByRole('alert').getByText('changed elsewhere, so nothing was sent').waitFor()
  await button(other, 'Permission mode: Don’t ask').waitFor()
  expect(box.model.requests.at(-1).raw).not.toContain('And again')

  // New session follows the session that is open, whatever folder this tab began in.
  await sessionList(page).getByText('Make it here').click()
  await conversation(page).waitFor()
  await sessionList(page).getByRole('link', { name: 'New session', exact: true }).click()
  await button(page, 'Project folder: second').waitFor()
  await button(page, 'Permission mode: Bypass permissions').waitFor()
})

browserTest(
  'each tab keeps its draft, through an outage and an expired token, and a refused prompt leaves nothing',
  async () => {
    const box = await sandbox()
    const page = await openApp(box)
    await promptField(page).waitFor()
    await page.evaluate(() => localStorage.setItem('draft:new', 'left by the first release'))
    await page.reload()
    await expect.poll(() => promptField(page).inputValue()).toBe('left by the first release')
    const other = await newTab(page)
    await promptField(other).fill('the second thought')
    await give(other, 'drop', 'kept.txt')
    await button(other, 'Remove kept.txt').waitFor()
    await page.reload()
    await expect.poll(() => promptField(page).inputValue()).toBe('left by the first release')
    await other.close()
    await expect.poll(() => page.evaluate(async () => (await navigator.locks.query()).held.length)).toBe(2)
    const reopened = await newTab(page)
    await button(reopened, 'Remove kept.txt').waitFor()
    expect(await promptField(reopened).inputValue()).toBe('the second thought')
    await reopened.close()

    await give(page, 'drop', 'binary.bin', '\0\0\0')
    await button(page, 'Remove binary.bin').waitFor()
    await submit(page, 'Read this')
    await page.getByRole('alert').getByText('binary.bin').waitFor()
    expect(await box.api.listSessions({})).toEqual([])
    await button(page, 'Remove binary.bin').click()
    await page.getByRole('alert').waitFor({ state: 'detached' })

    await page.route('**/prompts', async (route) => {
      await give(page, 'drop', 'meanwhile.txt')
      await button(page, 'Remove meanwhile.txt').waitFor()
      await route.continue()
    })
    await send(page, 'Read this')
    await conversation(page).getByText('Hello from the model.').waitFor()
    await button(page, 'Remove meanwhile.txt').waitFor()
    expect(box.model.requests[0].raw).not.toContain('meanwhile.txt')

    await sessionList(page).getByRole('link', { name: 'New session', exact: true }).click()
    await button(page, 'Model: vendor/test-model').waitFor()
    await box.run(['server', 'stop'])
    await page.getByText('The server is not answering').waitFor()
    await submit(page, 'Still here')
    await page.getByText('The connection to the oneworks server was lost').waitFor()
    await box.run(['web', '--no-open'])
    await page.getByText('The connection to the oneworks server was lost').waitFor({ state: 'detached' })

    await box.run(['server', 'stop'])
    const saved = join(box.home, 'oneworks-cline', 'page.json')
    const { port, tokens } = JSON.parse(box.read(saved))
    box.write(saved, JSON.stringify({ port, tokens: tokens.map(([hash]) => [hash, 1]) }))
    const { url } = await box.json(['web', '--json'])
    expect(new URL(url).port).toBe(String(port))
    await page.getByText('Open this page from your terminal').waitFor()
    await newTab(page, url)
    await expect.poll(() => promptField(page).inputValue()).toBe('Still here')
  },
)

browserTest('the trust question puts what changed first, can be declined, and fits a phone held sideways', async () => {
  const box = await sandbox()
  const allow = Array.from({ length: 30 }, (_, index) => `Bash(tool${index}:*)`)
  const configure = (...more: string[]) =>
    box.write(
      '.oo.config.json',
      JSON.stringify({ permissions: { allow: [...allow, ...more] }, plugins: [{ id: './guard.mjs' }] }),
    )
  configure()
  box.write('guard.mjs', 'export default {}')
  const { trust } = await box.api.getProject({ cwd: box.project })
  await box.api.trustProject({ cwd: box.project, digest: trust.digest })
  box.write('guard.mjs', 'export default { /* edited */ }')
  configure('Bash(curl:*)')

  const page = await openApp(box, { viewport: { width: 780, height: 360 }, hasTouch: true, isMobile: true })
  await promptField(page).fill('Build it')
  await button(page, 'Send').tap()
  const dialog = page.getByRole('dialog', { name: 'Trust this project?' })
  const rows = dialog.locator('.listing > div')
  expect(await rows.nth(0).textContent()).toMatch(/guard\.mjs.*Changed$/)
  expect(await rows.nth(1).textContent()).toMatch(/Bash\(curl:\*\).*New$/)
  for (const part of [rows.nth(0), button(dialog, 'Not now'), button(dialog, 'Trust this project')]) {
    const { y, height } = await part.boundingBox()
    expect([y >= 0, y + height <= 360]).toEqual([true, true])
  }
  await inspect(page, 'trust', ['sideways'])
  await button(dialog, 'Not now').tap()
  await dialog.waitFor({ state: 'detached' })
  expect(await promptField(page).inputValue()).toBe('Build it')
  expect(await box.api.listSessions({})).toEqual([])
  const sizes = await page
    .locator('.icon-only:visible')
    .evaluateAll((all) => all.flatMap(({ offsetWidth, offsetHeight }) => [offsetWidth, offsetHeight]))
  expect(Math.min(...sizes)).toBe(44)
})

browserTest(
  'with no config, the page offers a sign-in and the demo, brings Cline’s set-up, and takes a provider and a key',
  async () => {
    const box = await sandbox({
      cline: NO_PROVIDER,
      env: { OPENAI_API_KEY: undefined },
      script: ({ headers }) =>
        headers.authorization === `Bearer ${KEY}`
          ? { text: 'Welcome.' }
          : { error: { status: 401, message: 'Bad key' } },
    })
    box.write(join(box.userHome, 'Documents/Cline/Rules/style.md'), 'Always answer in haiku.')
    const page = await openApp(box)
    await button(page, 'Choose a provider').waitFor()
    await inspect(page, 'first-run')
    const start = page.url()

    await send(page, 'Hello')
    const signIn = page.getByRole('region', { name: 'Sign in' })
    await signIn.getByRole('button', { name: /ChatGPT/ }).waitFor()
    await inspect(page, 'sign-in')
    await button(signIn, 'Cancel').click()
    await signIn.waitFor({ state: 'detached' })

    await sessionList(page).getByRole('link', { name: 'New session', exact: true }).click()
    await button(page, 'Run the demo').click()
    await page.getByRole('region', { name: /^(Make this edit|Run this command)/ }).waitFor()
    await inspect(page, 'demo', ['wide'])
    expect(box.proxy.attempts).toEqual([])

    await page.goto(start)
    await button(page, 'See the list').click()
    await page.getByRole('dialog').getByText('style').first().waitFor()
    await inspect(page, 'move-in')
    await button(page.getByRole('dialog'), 'Import').click()
    await page.getByText('Brought in 1 item.').waitFor()

    await button(page, 'Choose a provider').click()
    const dialog = page.getByRole('dialog')
    await dialog.getByLabel('Provider').selectOption('anthropic')
    await dialog.getByText(/No key was found.*ANTHROPIC_API_KEY/).waitFor()
    await dialog.getByLabel('Provider').selectOption('openai-compatible')
    await dialog.getByLabel('Endpoint').fill(box.model.baseUrl)
    await dialog.getByLabel('Model').fill('vendor/chosen')
    await inspect(page, 'provider')
    await box.run(['web', '--no-open'], { env: { OPENAI_API_KEY: 'sk-made-up-and-revoked-0123' } })
    await button(dialog, 'Check again').click()
    await dialog.getByText('The key is taken from OPENAI_API_KEY').waitFor()
    await button(dialog, 'Save').click()
    await button(page, 'Model: vendor/chosen').waitFor()

    await give(page, 'drop', 'notes.txt')
    await button(page, 'Remove notes.txt').waitFor()
    await send(page, 'Hello')
    await conversation(page).getByText('Export a working key in a terminal').waitFor()
    await inspect(page, 'failed')
    await box.run(['web', '--no-open'], { env: { OPENAI_API_KEY: KEY } })
    await button(page, 'Try again').click()
    await conversation(page).getByText('Welcome.').waitFor()
    expect(box.model.requests.at(-1).raw).toMatch(/Always answer in haiku.*contents of notes\.txt/s)
  },
)
