import { mkdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { sandbox } from '../support/index.js'
import {
  act,
  browserTest,
  button,
  conversation,
  inspect,
  openApp,
  promptField,
  sessionList,
  statusIs,
  submit,
} from './browser.js'
import { exchange, storeSessions } from './stored-sessions.js'

browserTest(
  'a session from a terminal appears live, and is searched, renamed, exported, forked and deleted',
  async () => {
    const box = await sandbox({ script: () => ({ text: 'The heron is a wading bird.' }) })
    const page = await openApp(box)
    await sessionList(page).getByText('appear in this list').waitFor()
    await box.run(['-p', 'Name a bird'])
    await sessionList(page).getByRole('searchbox').fill('wading')
    await sessionList(page)
      .getByRole('link', { name: /Name a bird.*wading/ })
      .click()
    await conversation(page).getByText('The heron').waitFor()
    await inspect(page, 'search', ['wide'])
    await sessionList(page).getByRole('searchbox').fill('')

    await act(page, 'Rename')
    await page.getByRole('textbox', { name: 'Name' }).fill('birds')
    await inspect(page, 'rename')
    await page.keyboard.press('Enter')
    await page.getByRole('heading', { name: 'birds' }).waitFor()
    for (const [format, file] of [
      ['Markdown', 'birds.md'],
      ['HTML', 'birds.html'],
    ]) {
      const [download] = await Promise.all([page.waitForEvent('download'), act(page, `Export as ${format}`)])
      expect(download.suggestedFilename()).toBe(file)
      expect(readFileSync(await download.path(), 'utf8')).toContain('The heron is a wading bird.')
    }

    const original = page.url()
    await act(page, 'Fork')
    await page.waitForURL((url) => url.href !== original)
    await conversation(page).getByText('The heron').waitFor()
    await page.goBack()
    await page.getByRole('heading', { name: 'birds', exact: true }).waitFor()
    await act(page, 'Delete')
    await inspect(page, 'delete')
    await button(page, 'Delete').click()
    await expect.poll(() => page.locator('.session-row').count()).toBe(1)
    await page.goto(original)
    await page.getByText('This session does not exist').waitFor()
    await inspect(page, 'missing')
  },
)

browserTest('a session whose folder is gone moves here, once this project is trusted', async () => {
  const box = await sandbox()
  const gone = join(box.root, 'gone')
  storeSessions(box, [{ fields: { cwd: gone, project: gone, title: 'Homeless' } }])
  box.write('.oo.config.json', JSON.stringify({ permissions: { allow: ['Bash(make:*)'] } }))
  const page = await openApp(box)
  await submit(page, 'Build it')
  await page.getByRole('dialog', { name: 'Trust this project?' }).getByText('Bash(make:*)').waitFor()
  await inspect(page, 'trust')
  expect(box.model.requests).toEqual([])
  await button(page, 'Trust this project').click()
  await conversation(page).getByText('Hello from the model.').waitFor()

  await sessionList(page).getByText('Homeless').click()
  await page.getByText('Nothing has been said yet').waitFor()
  await promptField(page).fill('Carry on')
  await page.keyboard.press('Enter')
  await button(page, 'Continue in my project').waitFor()
  await inspect(page, 'folder-missing')
  await button(page, 'Continue in my project').click()
  await conversation(page).getByText('Hello from the model.').waitFor()
  expect((await box.api.listSessions({})).map(({ cwd }) => cwd)).toEqual([box.project, box.project])

  // Also while Cline is running in the folder that goes.
  const doomed = join(box.root, 'doomed')
  mkdirSync(join(doomed, '.oo'), { recursive: true })
  const { id } = await box.api.openSession({ cwd: doomed })
  await box.api.sendPrompt({ session: id, text: 'Live one' })
  await sessionList(page).getByText('Live one').click()
  await page.getByRole('heading', { name: 'Live one' }).waitFor()
  await statusIs(page, 'Ready')
  rmSync(doomed, { recursive: true })
  await submit(page, 'Still there?')
  await button(page, 'Continue in my project').click()
  await expect.poll(() => page.locator('.items > .markdown').count()).toBe(2)
  expect(await box.api.getSession({ session: id })).toMatchObject({ cwd: box.project })
})

browserTest('the page speaks Chinese, keeps a chosen theme, and has a drawer at phone width', async () => {
  const box = await sandbox()
  // Only Cline's own service can give a real device code.
  const signIn = {
    type: 'sign-in',
    state: 'waiting',
    methodId: 'cline',
    url: 'https://example.com/device',
    code: 'WDJB-MJHT',
  } as const
  const error = { code: 'provider_auth', message: 'The provider refused the credentials.', hint: 'Use --model.' }
  const refused = [
    { type: 'turn.started', turnId: 'second', text: '再试一次' },
    { type: 'turn.ended', turnId: 'second', status: 'failed', usage: null, error },
  ] as const
  const fields = { freshOnly: 'This Cline binary cannot load sessions.' }
  storeSessions(box, [
    { fields, events: [...exchange('修复购物车的总价', '已修复：`total` 现在会乘以**数量**。'), ...refused, signIn] },
  ])
  const page = await openApp(box, { locale: 'zh-CN', viewport: { width: 390, height: 780 } })
  await button(page, '显示会话列表').click()
  await inspect(page, 'drawer', ['phone'])
  await page.getByRole('dialog').getByText('修复购物车的总价').click()
  await page.getByText('WDJB-MJHT').waitFor()
  expect(await page.getByRole('link', { name: '打开登录页面' }).getAttribute('href')).toBe(signIn.url)
  await page.getByText('提供商拒绝了密钥。').waitFor()
  const words = (await page.locator('main').innerText()).match(/[a-z]{3,}/gi)
  expect(new Set(words)).toEqual(new Set(['total', 'oneworks', 'web', 'WDJB', 'MJHT', 'project']))
  await inspect(page, 'chinese')
  await page.getByText('查看英文原文').last().click()
  await page.getByText(fields.freshOnly).waitFor()

  await button(page, '设置').click()
  await inspect(page, 'settings', ['wide'])
  await page.getByRole('menuitemradio', { name: '深色' }).click()
  await button(page, '设置').click()
  await page.getByRole('menuitemradio', { name: 'English' }).click()
  await page.getByText('This session is fresh-only').waitFor()
  expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe('rgb(23, 23, 26)')
})
