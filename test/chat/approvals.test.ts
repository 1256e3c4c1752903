import { expect, test } from 'vitest'
import { deferred } from '../support/deferred.js'
import { callTool, KEYS, runCommands, sandbox, steps, terminal, writeFile } from '../support/index.js'

const occurrences = (text: string, part: string) => text.split(part).length - 1

test('approvals and questions: keys choose, Enter confirms, a sentence only denies, and a sub-agent asks by name', async () => {
  const long = Array.from({ length: 60 }, (_, index) => `line ${index}`).join('\n')
  const typed = deferred()
  const replies = [
    runCommands('rm notes.txt'),
    callTool('editor', { path: 'long.txt', new_text: long }),
    runCommands('mkdir -p one'),
    runCommands('mkdir -p two'),
  ]
  const box = await sandbox({ script: () => typed.promise.then(() => replies.shift() ?? { text: 'Finished.' }) })
  box.write('notes.txt', 'kept')
  const chat = terminal(box, ['go ahead please'])
  await chat.waitFor('› go ahead please')
  chat.type('my draft')
  await chat.waitFor(/^ {2}my draft$/m)
  typed.resolve()
  await chat.waitFor(/\$ rm notes.txt.*Allow once/s)
  chat.type(`${KEYS.tab}you shouldnt`)
  await chat.waitFor(/Enter denies.*you shouldnt/s)
  expect((await box.json(['list', '--json']))[0].status).toBe('waiting')
  chat.enter()

  await chat.waitFor(/Make this change\?.*Allow once/s)
  expect(box.model.requests[1]?.toolResults.join()).toContain('you shouldnt')
  expect(chat.text()).toContain(long.replaceAll('line', '  +line'))
  expect(chat.raw()).toContain('\x1b[32m+line 59')
  chat.type(`${KEYS.tab}y`)
  await chat.waitFor('→ 1  Allow once')
  expect(box.exists('long.txt')).toBe(false)
  chat.enter()

  await chat.waitFor(/\$ mkdir -p one.*Allow for this session/s)
  chat.enter(`${KEYS.tab}e`)
  await chat.waitFor('What to allow')
  chat.enter(`${KEYS.ctrlU}Bash(mkdir -p:*)`)
  await chat.waitFor('2 and 3 allow: Bash(mkdir -p:*)')
  chat.enter(KEYS.down + KEYS.down)
  await chat.waitFor(/✓ Run mkdir -p one\n✓ Run mkdir -p two\s+Finished.*^ {2}my draft$/ms)

  expect(occurrences(chat.text(), '+line 3\n')).toBe(1)
  expect([box.read('notes.txt'), box.read('long.txt')]).toEqual(['kept', long])

  box.model.script = ({ prompt, step }) => {
    if (step) return { text: prompt.includes('Delegate') ? 'All done.' : 'Made it.' }
    const task = { systemPrompt: 'You make files.', task: 'Make the file' }
    return prompt.includes('Delegate') ? callTool('spawn_agent', task) : runCommands('touch made')
  }
  chat.type(`${KEYS.ctrlU}Delegate this${KEYS.ctrlQ}`)
  await chat.waitFor(/Sub-agent .*: Run this\?\s+\$ touch made.*Allow once/s)
  chat.enter('y')
  await chat.waitFor(/✓ Delegate.*↳ .*oneworks show \S+.*Made it.*All done/s)
  expect(box.exists('made')).toBe(true)

  box.model.script = steps(
    writeFile('a.txt', 'a'),
    writeFile('b.txt', 'b'),
    callTool('ask_question', { question: 'Which colour?', options: ['Red', 'Blue'] }),
    callTool('ask_question', { question: 'Which size?', options: ['Small', 'Large'] }),
    { text: 'Answered.' },
  )
  chat.type(`Edit and ask${KEYS.ctrlQ}`)
  await chat.waitFor('5  Allow all edits in this session')
  chat.enter('5')
  await chat.waitFor(/✓ Edit b.txt.*Which colour\?.*2 {2}Blue.*acceptEdits/s)
  chat.enter('2')
  await chat.waitFor(/Which size\?.*2 {2}Large/s)
  chat.enter('1 of each')
  await chat.waitFor('Answered.')
  expect(box.model.requests.at(-1)?.toolResults.slice(2)).toEqual([
    expect.stringContaining('Blue'),
    expect.stringContaining('1 of each'),
  ])
})
