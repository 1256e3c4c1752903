import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { assistant, call, createClineStore, exchange, prompt, result, text } from '../history/cline-store.js'
import { deferred } from '../support/deferred.js'
import { sandbox } from '../support/index.js'
import { browserTest, button, conversation, inspect, openApp, send, sessionList } from './browser.js'

browserTest('External Sessions previews, filters and imports, and an import is continued', async () => {
  const box = await sandbox()
  const page = await openApp(box)
  await page.getByRole('link', { name: 'External Sessions' }).click()
  await page.getByText('No Cline history here').waitFor()
  await inspect(page, 'external-empty')

  box.write(join(box.userHome, 'a file'), '')
  mkdirSync(join(box.userHome, 'empty'))
  const causes = {
    '~/missing': 'This folder does not exist',
    '~/a file': 'This is a file, not a folder',
    '~/empty': 'This folder is empty',
    '': 'No Cline history here',
  }
  for (const [folder, cause] of Object.entries(causes)) {
    await button(page, 'Change folder').first().click()
    await page.getByRole('dialog').getByRole('textbox').fill(folder)
    await page.keyboard.press('Enter')
    await page.getByRole('heading', { name: cause }).waitFor()
  }

  const cline = createClineStore(join(box.userHome, '.cline', 'data'), box.project)
  const add = (id: string, title: string, messages: unknown[] = exchange(title), row = {}) =>
    cline.add(id, { messages, row: { prompt: title, ...row } })
  const elsewhere = join(box.root, 'billing')
  add('tax', 'Add tax to invoices', undefined, { cwd: elsewhere, workspace_root: elsewhere })
  add('broken', 'Half a session', [prompt('Half a session'), result('nobody')])
  const changelog = exchange('Write the changelog')
  add('docs', 'Write the changelog', changelog)
  const looked = [
    assistant(call('a')),
    result('a', 'cart.js', { name: 'run_commands' }),
    assistant(text('The password is **quartz**.')),
  ]
  add('root', 'Find the password', [prompt('Find the password'), ...looked])
  add('root__agent', 'Search the notes', undefined, { is_subagent: 1, parent_session_id: 'root' })
  onTestFinished(() => cline.db.close())
  await button(page, 'Refresh').click()
  const row = (title: string) => page.locator('.entry', { hasText: title })
  const titles = () => page.locator('.entry-title').allTextContents()
  expect(await row('Half a session').locator('.reason').textContent()).toContain('nobody')
  expect(await button(row('Half a session'), 'Import').isDisabled()).toBe(true)

  await page.getByRole('combobox', { name: 'Show' }).selectOption('blocked')
  await expect.poll(titles).toEqual(['Half a session'])
  await page.getByRole('combobox', { name: 'Show' }).selectOption('all')
  await page.getByRole('searchbox', { name: /title, folder/ }).fill('BILLING')
  await expect.poll(titles).toEqual(['Add tax to invoices'])
  await page.getByRole('searchbox', { name: /title, folder/ }).fill('')

  await button(page, 'Find the password').click()
  await page.getByRole('dialog').getByText('quartz').waitFor()
  await inspect(page, 'preview')
  expect(await box.api.listSessions({})).toEqual([])
  await button(page.getByRole('dialog'), 'Import').click()
  await row('Find the password').getByText('Imported').waitFor()
  await row('Write the changelog').getByRole('checkbox').check()
  await row('Add tax to invoices').getByRole('checkbox').check()
  await inspect(page, 'external')
  await page.getByRole('searchbox', { name: /title, folder/ }).fill('changelog')
  await button(page, 'Import 1 selected').click()
  await row('Write the changelog').getByText('Imported').waitFor()
  expect((await box.api.listSessions({})).map(({ title }) => title)).not.toContain('Add tax to invoices')
  await page.getByRole('searchbox', { name: /title, folder/ }).fill('')

  // An import goes on while the person is elsewhere.
  const held = deferred()
  await page.route('**/history/import', (route) => held.promise.then(() => route.continue()), { times: 1 })
  await page.getByRole('button', { name: /^Import all/ }).click()
  await sessionList(page).getByRole('link', { name: 'New session', exact: true }).click()
  await page.getByRole('link', { name: 'External Sessions' }).click()
  await page.getByText(/^Importing 0 of/).waitFor()
  held.resolve()
  await button(page, 'Import all (0)').waitFor()
  await sessionList(page)
    .getByRole('link', { name: /Sub-agent.*Search the notes/ })
    .waitFor()

  add('docs', 'Write the changelog', [...changelog, ...exchange('And the date')])
  await button(page, 'Refresh').click()
  await button(row('Write the changelog'), 'Import new turns').click()
  await button(row('Write the changelog'), 'Continue').click()
  await page.locator('.said').getByText('And the date').waitFor()

  await sessionList(page).getByText('Find the password').click()
  await conversation(page).getByText('quartz').waitFor()
  await inspect(page, 'imported')
  await button(page, 'Continue').click()
  await send(page, 'What was it again?')
  await conversation(page).getByText('Hello from the model.').waitFor()
  expect(box.model.requests.at(-1).raw).toContain('The password is **quartz**.')
})
