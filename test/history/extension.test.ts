import { rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parseTask } from '../../src/cline/history/tasks/conversation.js'
import { translate } from '../../src/cline/history/translate.js'
import { OneworksError } from '../../src/protocol/errors.js'
import { sandbox } from '../support/index.js'
import { exchange, fingerprint } from './cline-store.js'
import {
  completion,
  details,
  longTask,
  opening,
  reply,
  request,
  storageOf,
  writeTask,
  writeTaskIndex,
} from './extension-store.js'
import { inProcess } from './in-process.js'

test('a task reads as the conversation that the person had', async () => {
  const { root, project, importAll, itemsOf, sessionOf } = inProcess()
  writeTask(storageOf(root), '1784345952140', longTask(project))
  const totals = { tokensIn: 10, tokensOut: 5, cacheReads: 100, cacheWrites: 20, totalCost: 0.25 }
  writeTaskIndex(storageOf(root), [null, { id: '1784345952140', ts: 1784346000000, task: 'From the index', ...totals }])

  expect((await importAll()).imported).toEqual(['1784345952140'])
  expect(itemsOf('1784345952140')).toMatchObject([
    { kind: 'user', text: 'Fix the 购物车 total', at: '2026-07-18T03:39:12.140Z' },
    { kind: 'reasoning', text: 'Read first.' },
    { kind: 'assistant', text: 'I will use <read_file> now.' },
    { name: 'read_file', subjects: ['cart.xml'], status: 'completed', text: '<feedback>only a file</feedback>' },
    { name: 'replace_in_file', status: 'rejected', diffs: [{ patch: expect.stringMatching(/-a - b\n\+a \+ b/) }] },
    { kind: 'user', text: 'Leave that file alone' },
    { toolKind: 'execute', subjects: ['npm test'], status: 'failed', text: expect.stringContaining('no npm') },
    { name: 'list_files', status: 'completed', text: 'cart.ts' },
    { kind: 'assistant', text: 'Nothing was changed.' },
    { kind: 'user', text: 'Now see notes.md', attachments: [{ name: 'notes.md' }] },
    { kind: 'assistant', text: 'Which one?\n\n- A\n- B' },
    { kind: 'user', text: 'B' },
    { kind: 'assistant', text: 'Done with B.' },
  ])
  expect(sessionOf('1784345952140')).toMatchObject({
    ...{ title: 'From the index', cwd: project, updatedAt: new Date(1784346000000).toISOString() },
    usage: { inputTokens: 130, outputTokens: 5, cacheReadTokens: 100, costUsd: 0.25 },
  })
})

test('the wording of older extensions is read too, and a reply that was cut off says so', async () => {
  const { root, project, importAll, itemsOf } = inProcess()
  const read = (path: string) => `<read_file>\n<path>${path}</path>\n</read_file>`
  writeTask(storageOf(root), 'old', [
    opening('Go', project),
    reply(read('a.md') + read('b.md')),
    request(
      "[read_file for 'a.md'] Result:",
      '# Todo List',
      'Tool [read_file] was not executed because a tool has already been used.',
    ),
    reply('<write_to_file>\n<path>c</path>\n<content>\n</content> inside\n</content>\n</write_to_file>'),
    request(
      "[write_to_file for 'c'] Result:",
      'The user denied this operation and provided the following feedback:\n<feedback>\nNot c\n</feedback>',
    ),
    completion('Done.'),
    request(
      '[attempt_completion] Result:',
      'Command executed.',
      'The user has provided feedback on the results. Try again.\n<feedback>\nMore\n</feedback>',
    ),
    reply('I will\n\n[Response interrupted by user]'),
    request(
      '[TASK RESUMPTION] It was interrupted.\n\nNew instructions for task continuation:\n<user_message>\nLess\n</user_message>',
    ),
    { role: 'assistant', content: 'As a string.' },
  ])

  await importAll()
  expect(itemsOf('old').slice(1)).toMatchObject([
    { subjects: ['a.md'], status: 'completed', text: '# Todo List' },
    { subjects: ['b.md'], status: 'failed' },
    { input: { content: '</content> inside\n' }, status: 'rejected' },
    { kind: 'user', text: 'Not c' },
    { kind: 'assistant', text: 'Done.' },
    { kind: 'notice', text: 'Command executed.' },
    { kind: 'user', text: 'More' },
    { kind: 'assistant', text: 'I will' },
    { kind: 'notice', text: 'The reply was interrupted by user.' },
    { kind: 'user', text: 'Less' },
    { kind: 'assistant', text: 'As a string.' },
  ])
})

test('a task that is imported after each message ends up as if it were imported once', async () => {
  const { root, project, importAll, itemsOf } = inProcess()
  const life = longTask(project)
  for (let length = 1; length <= life.length; length++) {
    writeTask(storageOf(root), 'grown', life.slice(0, length))
    expect(await importAll()).toEqual({ imported: ['grown'], skipped: {} })
  }
  writeTask(storageOf(root), 'once', life)
  await importAll()
  const [grown, once] = ['grown', 'once'].map((id) => itemsOf(id).map(({ at: _, ...item }) => item))
  expect(grown).toEqual(once)
})

test('a task that Cline moves into its database stays the same session, and gains the new turns', async () => {
  const { root, project, env, history, cline, list, importAll, itemsOf, sessionOf } = inProcess()
  const life = longTask(project)
  writeTask(storageOf(root), 'task', life)
  await importAll()
  const [{ id }, before] = [sessionOf('task'), itemsOf('task').map(({ at: _, ...item }) => item)]
  // The extension leaves out the middle that it no longer sent.
  const warning = {
    role: 'user',
    content: 'Warning: this is a legacy conversation, which means tool names may have changed.',
  }
  const messages = [...life.slice(0, 2), ...life.slice(-2), warning, ...exchange('More')]
  cline.add('task', { messages })
  cline.add('helper', { row: { parent_session_id: 'task' } })
  expect((await list()).sessions[1]).toMatchObject({ sessionId: id, imported: true, newTurns: true, problem: null })
  expect(await importAll()).toEqual({ imported: ['helper', 'task'], skipped: {} })
  expect(itemsOf('task')).toMatchObject([...before, { text: 'More' }, { text: 'Answer to More' }])
  expect([sessionOf('task').id, sessionOf('helper').parentId]).toEqual([id, id])
  expect((await importAll()).skipped.task).toBe('already_imported')

  cline.write('task', [...messages, ...exchange('Again')])
  expect(await history.nativeMessages(id, env)).toHaveLength(messages.length + 2)
  expect(itemsOf('task').at(-1)?.text).toBe('Answer to Again')
  cline.write('task', exchange('A summary'))
  expect((await importAll()).skipped.task).toBe('history_rewritten')
})

test('tasks are found in every editor and in the data folder, without an index, and a bad one stops no other', async () => {
  const { root, project, cline, list, importAll } = inProcess()
  const [code, cursor] = [storageOf(root), storageOf(root, 'Cursor')]
  const task = (words: string) => [opening(words, project), completion('Done.')]
  writeTask(code, 'quoted', task('Say "hi"\nto C:\\'))
  writeTask(cursor, 'in-cursor', task('In a fork'))
  writeTask(cline.root, 'in-data', task('In the data folder'))
  writeTask(code, 'moved', task('Before it moved'))
  cline.add('moved', { row: { prompt: 'After it moved' } })
  const workspaces = JSON.stringify({ workspaces: { [project]: { hint: 'shop' } } }, null, 2)
  const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'A'.repeat(200_000) } }
  writeTask(code, 'roots', [
    request('<task>\nTwo folders\n</task>', image, `${details('Primary: shop')}\n${workspaces}`),
  ])
  writeTask(code, 'shape', [opening('Bad', project), { role: 'system' }])
  writeTask(code, 'orphan', [opening('Bad', project), request({ type: 'tool_result', tool_use_id: 'x', content: '' })])
  symlinkSync(dirname(writeTask(join(root, 'outside'), 'linked', task('Secret'))), join(code, 'tasks', 'linked'))
  rmSync(writeTask(code, 'never-sent', []))
  writeTaskIndex(cursor, [])
  writeFileSync(join(cursor, 'state', 'taskHistory.json'), '[{"id":')

  const { sessions, scanned } = await list()
  expect(
    Object.fromEntries(sessions.map((entry) => [entry.nativeSessionId, entry.problem?.code ?? entry.title])),
  ).toEqual({
    ...{ quoted: 'Say "hi" to C:\\', 'in-cursor': 'In a fork', 'in-data': 'In the data folder' },
    ...{ moved: 'After it moved', roots: 'Two folders', shape: 'history_shape', orphan: 'history_tool_pairing' },
  })
  expect(scanned.folders).toEqual([cline.root, code, cursor])
  expect((await importAll({ nativeSessionIds: ['linked'] })).skipped).toEqual({ linked: 'history_symlink' })
  expect((await list({ source: cursor })).sessions).toHaveLength(1)

  cline.db.exec('DROP TABLE sessions')
  expect(await list()).toMatchObject({ sessions: { length: 7 }, problems: [{ code: 'history_schema' }] })
  expect((await importAll()).imported).toHaveLength(5)
})

test('any mixture of the pieces of a task is translated or refused by name, and the model gets only whole pairs', () => {
  const pieces = longTask('/p').flatMap(({ content }) => content)
  const block = fc.oneof(
    fc.constantFrom(...pieces),
    fc.record({
      type: fc.constantFrom('text', 'tool_use', 'tool_result', 'image'),
      text: fc.jsonValue(),
      input: fc.jsonValue(),
      content: fc.jsonValue(),
      name: fc.constantFrom('ask_followup_question', 'write_to_file', 7),
    }),
  )
  const message = fc.record({ role: fc.constantFrom('user', 'assistant'), content: fc.array(block, { maxLength: 4 }) })
  const property = fc.property(fc.array(message), fc.nat(6), (conversation, truncatedTo) => {
    try {
      const { messages, stored } = parseTask(conversation, 'task', { truncatedTo })
      translate(messages, { prompt: '', startedAt: '' })
      const blocks = stored.flatMap(({ content }) => content)
      const ids = (field: string) => blocks.flatMap((block) => block[field] ?? []).sort()
      expect(ids('id')).toEqual(ids('tool_use_id'))
    } catch (error) {
      if (!(error instanceof OneworksError)) throw error
    }
  })
  fc.assert(property, { seed: 5, numRuns: 1500 })
})

test('real Cline continues a task from what the extension still sent, and the source is untouched', async () => {
  const box = await sandbox({ script: () => ({ text: 'Carried on.' }) })
  const storage = storageOf(box.userHome)
  const [first, ...rest] = longTask(box.project)
  const dropped = [
    reply('<read_file><path>big</path></read_file>'),
    request("[read_file for 'big'] Result:\nforgotten"),
  ]
  writeTask(storage, '1784345952140', [first, ...dropped, ...dropped, ...rest])
  writeTaskIndex(storage, [{ id: '1784345952140', conversationHistoryDeletedRange: [2, 4] }])
  // So many that they are listed in another thread.
  for (let index = 0; index < 30; index++) writeTask(storage, `far${index}`, [opening('Far', '/elsewhere')])
  const before = fingerprint(storage)

  expect((await box.run(['history', 'list'])).stdout).toMatch(/^1784345952140 .* new +Fix the 购物车 total\n$/)
  const [{ sessionId }] = (await box.json(['history', 'import', '--all', '--json'])).imported
  expect(await box.json(['search', 'forgotten', '--json'])).toMatchObject([{ sessionId }])
  expect(await box.run(['-p', '--resume', sessionId, 'Go on'])).toMatchObject({ code: 0, stdout: 'Carried on.\n' })
  const sent = box.model.requests.at(-1)?.raw
  expect(sent).toMatch(
    /购物车.*only a file.*denied.*Leave that file alone.*no npm.*zebra.*Done with B.*other names.*Go on/s,
  )
  expect(sent).not.toMatch(/forgotten|<environment_details>/)
  expect(fingerprint(storage)).toEqual(before)
})
