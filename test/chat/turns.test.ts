import { execFileSync } from 'node:child_process'
import { readlinkSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { deferred } from '../support/deferred.js'
import { callTool, KEYS, runCommands, sandbox, steps, terminal, writeFile } from '../support/index.js'

test('Enter steers, Ctrl-Q queues, Esc ends one turn, output streams in colour, and jobs are read and ended', async () => {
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

  const before = box.model.requests.length
  box.model.script = ({ prompt }) =>
    prompt.includes('Second') ? { text: 'Second answer.' } : { text: 'Half', hang: true }
  chat.type(`First please${KEYS.ctrlQ}`)
  await chat.waitFor('Half')
  chat.type(`Second please${KEYS.ctrlQ}`)
  await chat.waitFor('queued: Second please')
  // As terminals with the kitty protocol send it, which keeps the presses apart.
  chat.type('\x1b[27u'.repeat(3))
  await chat.waitFor(/These prompts have not run.*queued: Second please/s)
  expect(box.model.requests).toHaveLength(before + 1)
  chat.enter()
  await chat.waitFor('Second answer.')

  const tests = `for n in $(seq 20); do printf '\\033[32mPASSED\\033[0m case %s\\033]0;title\\007\\033[2J\\n' $n; done`
  box.model.script = steps(
    runCommands(`${tests}; until [ -e go ]; do sleep 0.1; done`),
    callTool('run_commands', { commands: ['echo listening on $((4000 + 1)); sleep 600'], background: true }),
    { text: 'Use it:\n\n```python\nimport os\n```\n' },
  )
  chat.type(`Run the tests${KEYS.ctrlQ}`)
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

test('changes are shown, undone, redone and rewound; then a retry, a plan and a compaction', async () => {
  const box = await sandbox({
    cline: { contextWindow: 100_000 },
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

  const replies = [
    { error: { status: 400, message: 'Not today' } },
    { text: 'The plan: write a file.' },
    writeFile('planned.txt', 'x'),
  ]
  await expect.poll(() => box.api.listSessions({ running: true })).toEqual([])
  box.model.script = () => replies.shift() ?? { text: 'Carried out.' }
  chat.enter('/mode plan')
  chat.enter('Make a plan')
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

test("/apply brings a worktree's changes home, a diff tells of modes and links, and /resume leaves the worktree for another session", async () => {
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

  const odd =
    'chmod +x README; touch empty; ln -s README link; rm made.txt; ln -s README made.txt; printf "\\0" > z.bin'
  box.model.script = steps(runCommands(odd))
  chat.enter('/mode dontAsk')
  chat.enter('Make odd files')
  await chat.waitFor('± Turn 2')
  chat.enter('/diff')
  await chat.waitFor(
    /README\n {2}Its mode changed from 6\d\d to 7\d\d.*It is empty.*It is a symbolic link.*became a symbolic link.*It is binary/s,
  )
  const [{ id }] = await box.api.listSessions({})
  const { stdout } = await box.run(['diff', id])
  expect(stdout).toMatch(/old mode 1006\d\d\nnew mode 1007\d\d\n.*Binary files \/dev\/null and b\/z.bin differ/s)
  execFileSync('git', ['apply', '--exclude=z.bin'], { cwd: box.project, env: box.env, input: stdout, stdio: 'pipe' })
  const at = (name) => join(box.project, name)
  expect([
    statSync(at('README')).mode & 0o100,
    box.read('empty'),
    readlinkSync(at('link')),
    readlinkSync(at('made.txt')),
  ]).toEqual([0o100, '', 'README', 'README'])

  chat.enter('/resume plain')
  await chat.waitFor('Resumed plain')
})
