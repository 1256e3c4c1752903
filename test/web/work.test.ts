import { expect } from 'vitest'
import { callTool, runCommands, sandbox, steps, writeFile } from '../support/index.js'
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

const UNASKED = { permissions: { defaultMode: 'bypassPermissions' } }
const GATED = `printf '\\033[32mPASS\\033[0m cart.test.js\\n\\033]0;title\\007'; until [ -e go ]; do sleep 0.05; done; echo finished`

browserTest(
  'a !command runs, output streams in colour, a message steers the turn, and a job is read and stopped',
  async () => {
    const box = await sandbox({
      config: UNASKED,
      script: (request) => {
        if (request.prompt.includes('STOP')) return { text: 'Stopping there.' }
        if (!request.prompt.includes('Serve')) return steps(runCommands(GATED), writeFile('unwanted.txt', 'x'))(request)
        const server = `echo listening on 3000; until [ -e again ]; do sleep 0.05; done; echo GET /; sleep 600`
        return steps(callTool('run_commands', { commands: [server], background: true }))(request)
      },
    })
    const page = await openApp(box)
    await submit(page, '!touch own.txt')
    await page.locator('.tool.completed').getByText('touch own.txt').waitFor()
    await give(page, 'drop', 'kept.txt')
    await promptField(page).fill('!mv own.txt moved.txt')
    await button(page, 'Run command').click()
    await page.locator('.tool.completed').getByText('mv own.txt').waitFor()
    await button(page, 'Remove kept.txt').click()
    expect([box.exists('moved.txt'), box.model.requests]).toEqual([true, []])
    await expect.poll(() => box.api.listSessions({ running: true })).toEqual([])

    await send(page, 'Test it')
    const passed = page.locator('.tool.running .output').getByText('PASS')
    expect(await passed.evaluate((span) => getComputedStyle(span).color)).toBe('rgb(20, 112, 47)')
    expect(await page.locator('.output').textContent()).toBe('PASS cart.test.js')
    await send(page, 'STOP do not write that file')
    await conversation(page).getByText('Stopping there.').waitFor()
    await page.locator('.said').getByText('Sent during the turn').waitFor()
    expect(box.exists('unwanted.txt')).toBe(false)
    // The command that the message cut across goes on as a job.
    await button(page, 'Jobs: 1 running').waitFor()
    box.write('go', '')
    await button(page, 'Jobs: 0 running').waitFor()

    await statusIs(page, 'Ready')
    await send(page, 'Serve it')
    await button(page, 'Jobs: 1 running').click()
    const jobs = page.getByRole('complementary', { name: 'Jobs' })
    await jobs.locator('.output').getByText('listening on 3000').waitFor()
    box.write('again', '')
    await jobs.locator('.output').getByText('GET /').waitFor()
    await inspect(page, 'jobs')
    await button(jobs, 'Stop job').click()
    await jobs.getByText('Stopped').waitFor()
    await button(page, 'Jobs: 0 running').waitFor()
  },
)

browserTest('a question, a plan, the pickers and compaction', async () => {
  const options = ['PostgreSQL', 'SQLite']
  const box = await sandbox({ cline: { contextWindow: 100_000, effort: 'low' } })
  box.write('src/shopping-cart.js', 'the cart source')
  box.write('.clinerules/workflows/release.md', 'Cut the release.')
  await box.run(['trust', '--yes'])
  box.model.script = steps(
    callTool('ask_question', { question: 'Which **database** should it use?', options }),
    callTool('ask_question', { question: 'And which port?', options: ['80', '8080'] }),
    writeFile('early.txt', 'x'),
    { text: 'The plan: add one table.' },
  )
  const page = await openApp(box)
  await pick(page, /^Permission mode/, /^Plan/)
  await pick(page, /^Model.*Low/, 'High')
  await promptField(page).pressSequentially('Plan a store for @shpcart')
  await page.getByRole('option', { name: 'src/shopping-cart.js' }).waitFor()
  await inspect(page, 'mention')
  await page.getByRole('option', { name: 'src/shopping-cart.js' }).click()
  expect(await promptField(page).inputValue()).toBe('Plan a store for @src/shopping-cart.js ')
  await page.keyboard.press('Enter')

  await button(page, 'SQLite').waitFor()
  await inspect(page, 'question')
  await button(page, 'SQLite').click()
  await button(page, '8080').waitFor()
  await submit(page, 'Any free one')
  const plan = page.getByRole('region', { name: 'Carry out this plan?' })
  await plan.waitFor()
  const request = box.model.requests.at(-1)
  expect(request.toolResults.slice(0, 2).join()).toMatch(/SQLite.*Any free one/s)
  expect(JSON.parse(request.raw).reasoning_effort).toBe('high')
  expect(await page.locator('.tool.rejected').textContent()).toMatch(/Blocked.*plan mode/i)
  await inspect(page, 'plan')

  box.model.script = steps(writeFile('table.sql', 'CREATE TABLE carts (id);'))
  await button(plan, 'Yes: Accept edits').click()
  await button(page, 'Permission mode: Accept edits').waitFor()
  await expect.poll(() => box.exists('table.sql')).toBe(true)
  await statusIs(page, 'Ready')

  box.model.script = () => ({ text: 'A summary of the work.' })
  await pick(page, /^Model/, 'Provider’s default')
  await button(page, 'Model: vendor/test-model').waitFor()
  await promptField(page).pressSequentially('/rel')
  await expect.poll(() => page.getByRole('option').allTextContents()).toEqual([expect.stringContaining('/release')])
  await page.keyboard.press('Tab')
  await page.keyboard.type('2.0')
  await page.keyboard.press('Enter')
  await expect.poll(() => box.model.requests.at(-1).prompt).toMatch(/Cut the release.*2\.0/s)
  expect(JSON.parse(box.model.requests.at(-1).raw)).not.toHaveProperty('reasoning_effort')
  await statusIs(page, 'Ready')

  await page.getByRole('button', { name: /^Context .* \/ 100K$/ }).click()
  await page.getByRole('menuitem', { name: 'Compact now' }).click()
  await page.locator('.divider').waitFor()
  await conversation(page).getByText('The plan: add one table.').waitFor()
  await inspect(page, 'compacted')
})

browserTest(
  'an approval is answered in a sub-agent’s parent, only in view, and with a reason, a rule or a mode',
  async () => {
    const box = await sandbox({
      script: (request) =>
        request.prompt.includes('Delegate')
          ? steps(callTool('spawn_agent', { systemPrompt: 'You write notes.', task: 'Write the note' }), {
              text: 'Delegated.',
            })(request)
          : steps(writeFile('note.txt', 'from the child'), { text: 'The note is written.' })(request),
      config: { permissions: { allow: ['Task'] } },
    })
    const page = await openApp(box)
    await send(page, 'Delegate the note')
    const childCard = page.getByRole('region', { name: 'Make this edit?' })
    await childCard.getByTitle('Sub-agent').waitFor()
    await sessionList(page)
      .getByRole('link', { name: /Sub-agent.*Write the note/ })
      .waitFor()
    await expect.poll(() => page.title()).toMatch(/^\(1\) Needs you/)
    await inspect(page, 'sub-agent')
    await button(childCard, 'Allow once').click()
    await conversation(page).getByText('Changed 1 file').waitFor()
    expect(box.read('note.txt')).toBe('from the child')

    await conversation(page)
      .getByRole('link', { name: /Write the note/ })
      .click()
    await conversation(page).getByText('The note is written.').waitFor()
    await button(page, 'Go to the session that started this sub-agent').click()
    await page.getByRole('heading', { name: 'Delegate the note' }).waitFor()
    await statusIs(page, 'Ready')

    const long = Array.from({ length: 200 }, (_, line) => `line ${line + 1}`).join('\n')
    box.model.script = steps(
      { text: 'Some words.\n\n'.repeat(60), ...writeFile('long.txt', long) },
      runCommands('mkdir -p one'),
      runCommands('mkdir -p two'),
      writeFile('raced.txt', 'x'),
      writeFile('a.txt', 'a'),
      writeFile('b.txt', 'b'),
    )
    await send(page, 'Write it all')
    const card = page.locator('.ask')
    const inView = async (part) => {
      const [{ y, height }, view] = await Promise.all([part.boundingBox(), conversation(page).boundingBox()])
      return y >= view.y && y + height <= view.y + view.height
    }
    for (const part of [card.getByRole('heading'), card.getByText('line 1', { exact: true }), button(card, 'Reject')])
      await expect.poll(() => inView(part)).toBe(true)
    await inspect(page, 'long-approval', ['wide', 'phone', 'sideways'])
    await conversation(page).evaluate((view) => view.scrollTo(0, 0))
    await button(page, 'Go to the latest').waitFor()
    await page.keyboard.press('Alt+Shift+Y')
    await expect.poll(() => inView(card.getByRole('heading'))).toBe(true)
    await submit(page, 'you shouldnt write so much')

    await card.getByText('one').first().waitFor()
    expect(box.exists('long.txt')).toBe(false)
    expect(box.model.requests.at(-1).toolResults[0]).toContain('you shouldnt write so much')
    expect(await page.locator('.tool.rejected').textContent()).toMatch(/You rejected it.*you shouldnt write so much/)
    await card.getByRole('textbox', { name: 'Rule to remember' }).fill('Bash(mkdir:*)')
    await button(card, 'For this session').press('Enter')
    await card.getByText('raced.txt').first().waitFor()
    expect(box.exists('two')).toBe(true)
    expect(await page.evaluate(() => document.activeElement.ariaLabel)).toBe('Prompt')

    const other = await newTab(page)
    await page.route('**/requests/*', async (route) => {
      await button(other, 'Allow once').click()
      await expect.poll(() => box.exists('raced.txt')).toBe(true)
      await route.continue()
    })
    await button(card, 'Reject').click()
    await page.getByRole('alert').getByText('Your answer came too late').waitFor()

    await other.locator('.ask').getByText('a.txt').first().waitFor()
    await button(other, 'Allow all edits in this session').click()
    await conversation(other).getByText('Done.').waitFor()
    await button(other, 'Permission mode: Accept edits').waitFor()
    expect(box.read('b.txt')).toBe('b')
  },
)
