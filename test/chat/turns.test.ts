import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { deferred } from '../support/deferred.js'
import { callTool, KEYS, runCommands, sandbox, steps, terminal, writeFile } from '../support/index.js'

test('Enter steers the running turn, and Ctrl-Q queues behind it', async () => {
  const steered = deferred()
  const box = await sandbox({
    script: async ({ prompt, step }) => {
      if (prompt.includes('Later')) return { text: 'The later one.' }
      if (prompt.includes('STOP') || step) return { text: 'Stopped.' }
      return steered.promise.then(() => writeFile('unwanted.txt', 'x'))
    },
  })
  const chat = terminal(box, ['--yolo', 'Write the file'])
  await expect.poll(() => box.model.requests.length).toBe(1)
  chat.type(`Later please${KEYS.ctrlQ}STOP do not write${KEYS.enter}`)
  await chat.waitFor(/queued: Later please/)
  await chat.waitFor(/at the next step: STOP do not write/)
  steered.resolve()
  await chat.waitFor(/› STOP do not write\s+Stopped.\s+› Later please\s+The later one./)
  expect(box.exists('unwanted.txt')).toBe(false)
})

test('however often Esc is pressed, it ends one turn and holds the prompts behind it', async () => {
  const box = await sandbox({
    script: ({ prompt }) => (prompt.includes('Second') ? { text: 'Second answer.' } : { text: 'Half', hang: true }),
  })
  const chat = terminal(box, ['First please'])
  await chat.waitFor('Half')
  chat.type(`Second please${KEYS.ctrlQ}`)
  await chat.waitFor('queued: Second please')
  // As terminals with the kitty protocol send it, which keeps the presses apart.
  chat.type('\x1b[27u'.repeat(3))
  await chat.waitFor(/These prompts have not run.*queued: Second please/s)
  expect(box.model.requests).toHaveLength(1)
  chat.enter()
  await chat.waitFor('Second answer.')
})

test('a failed turn is retried with one key, a plan is approved in one step, and the session compacts', async () => {
  const box = await sandbox({
    cline: { contextWindow: 100_000 },
    script: ({ step }) => {
      const { length } = box.model.requests
      if (length === 1) return { error: { status: 400, message: 'Not today' } }
      if (length === 2) return { text: 'The plan: write a file.' }
      return length === 3 && !step ? writeFile('planned.txt', 'x') : { text: 'Carried out.' }
    },
  })
  const chat = terminal(box, ['--permission-mode', 'plan', 'Make a plan'])
  await chat.waitFor(/Not today.*Ctrl-R tries again/s)
  chat.type(KEYS.ctrlR)
  await chat.waitFor(/The plan: write a file.*Ready to carry out the plan/s)
  chat.enter()
  await chat.waitFor('Carry out the plan in which mode?')
  chat.enter(KEYS.down)
  await chat.waitFor(/Carried out.*± Turn.*acceptEdits · .*context \d+%/s)
  expect(box.read('planned.txt')).toBe('x')

  chat.enter('/compact the heron')
  await expect.poll(() => box.model.requests.at(-1)?.raw).toContain('the heron')
})

test('output streams in colour, Ctrl-O shows all of it, and jobs are counted, read and ended', async () => {
  const tests = `for n in $(seq 20); do printf '\\033[32mPASSED\\033[0m case %s\\033]0;title\\007\\033[2J\\n' $n; done`
  const box = await sandbox({
    script: steps(
      runCommands(`${tests}; until [ -e go ]; do sleep 0.1; done`),
      callTool('run_commands', { commands: ['echo listening on $((4000 + 1)); sleep 600'], background: true }),
      { text: 'Use it:\n\n```python\nimport os\n```\n' },
    ),
  })
  const chat = terminal(box, ['--yolo', 'Run the tests'])
  await chat.waitFor(/● Run for n.*│ PASSED case 20\n/s)
  box.write('go', '')
  await chat.waitFor(/14 earlier lines · Ctrl-O.*import os.*1 job/s)
  expect(chat.raw()).toContain('\x1b[32mPASSED\x1b[0m case 20')
  expect(chat.raw()).toContain('\x1b[35mimport')
  expect(chat.raw()).not.toContain('\x1b]0;')
  expect(chat.raw()).not.toContain('\x1b[2J')
  expect(chat.text()).not.toContain('case 1\n')
  chat.type(KEYS.ctrlO.repeat(2))
  await chat.waitFor('│ PASSED case 1\n')

  chat.enter('/jobs')
  await chat.waitFor(/running +echo listening/)
  chat.enter('/jobs logs')
  await chat.waitFor('Read which job?')
  chat.enter()
  await chat.waitFor('│ listening on 4001')
  chat.enter('/jobs kill')
  await chat.waitFor('End which job?')
  chat.enter()
  await chat.waitFor(/: killed\./)
  await expect.poll(() => chat.text().split('\n').at(-1)).not.toContain('job')
})

test("a turn's changes are listed, shown, undone, redone and rewound", async () => {
  const box = await sandbox({
    script: ({ prompt, step }) =>
      step ? { text: 'Written.' } : writeFile(prompt.includes('first') ? 'one.txt' : 'two.txt', 'a\nb\n'),
  })
  const chat = terminal(box, ['--permission-mode', 'acceptEdits', 'Write the first'])
  await chat.waitFor(/± Turn 1 changed 1 file.*\n {2}one.txt \+2 \(added\)/)
  chat.enter('Write the second')
  await chat.waitFor('± Turn 2 changed')
  chat.enter('/diff all')
  await chat.waitFor(/This session changed 2 files.*one.txt.*\+a.*two.txt.*\+b/s)
  box.write('one.txt', 'mine\n')
  chat.enter('/undo 1')
  await chat.waitFor(/✗ Nothing was changed.*one.txt/s)
  chat.enter('/undo 1 force')
  await chat.waitFor('Undid the changes to one.txt')
  expect(box.exists('one.txt')).toBe(false)
  chat.enter('/redo')
  await chat.waitFor('Redid the changes to one.txt')
  expect(box.read('one.txt')).toBe('mine\n')

  chat.enter('/rewind')
  await chat.waitFor('→ Write the second')
  chat.enter()
  await chat.waitFor('What should go back?')
  chat.enter()
  await chat.waitFor(/The prompt is in the editor.*─\n {2}Write the second\n─/s)
  await chat.waitFor('in the fork')
  expect([box.exists('one.txt'), box.exists('two.txt')]).toEqual([true, false])
  chat.enter(' again')
  await chat.waitFor(/went back to an earlier point.*› Write the second again.*Written/s)
  expect(box.model.requests.at(-1)?.raw.match(/Write the second/g)).toHaveLength(1)
})

test("/apply brings a worktree's changes home, and /resume leaves the worktree for another session", async () => {
  const box = await sandbox({ script: steps(writeFile('made.txt', 'made\n')) })
  box.write('README', 'Hello\n')
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com']
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Begin']]) {
    execFileSync('git', args, { cwd: box.project, env: box.env, stdio: 'ignore' })
  }
  await box.api.openSession({ cwd: box.project, name: 'plain' })
  const chat = terminal(box, ['--worktree', '--permission-mode', 'acceptEdits', 'Make the file'])
  await chat.waitFor(/✓ Edit made.txt.*± Turn 1.* worktree · /s)
  expect(box.exists('made.txt')).toBe(false)
  chat.enter('/apply')
  await chat.waitFor('Applied 1 file')
  expect(box.read('made.txt')).toBe('made\n')
  chat.enter('/resume plain')
  await chat.waitFor('Resumed plain')
})
