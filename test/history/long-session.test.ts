import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { createHost } from '../../src/library/index.js'
import { layoutOf } from '../../src/platform/paths.js'
import { UNFINISHED } from '../../src/store/session-index.js'
import { Store } from '../../src/store/store.js'
import { sandbox } from '../support/index.js'
import { filesContaining } from '../support/inspect.js'
import { assistant, call, createClineStore, exchange, prompt, result } from './cline-store.js'
import { longTask, storageOf, writeTask } from './extension-store.js'

test('a long session is forked, rewound and deleted in steps, and nobody sees half of that', async () => {
  const box = await sandbox()
  const cline = createClineStore(join(box.userHome, '.cline', 'data'), box.project)
  const opening = [...exchange('First'), prompt('Read everything')]
  const rounds = Array.from({ length: 200 }, () => [assistant(call('a')), result('a', 'zebra output\n'.repeat(1000))])
  cline.add('long', { messages: [...opening, ...rounds.flat()] })
  cline.db.close()
  // What a crash in the middle of a fork leaves.
  const store = new Store(layoutOf(box.home).database)
  const left = store.sessions.create({ cwd: box.project, project: UNFINISHED }).id
  store.log.append(left, [{ type: 'turn.started', turnId: 't', text: 'zebra' }])
  store.close()
  const oneworks = await createHost({ cwd: box.project, home: box.home, env: box.env })
  onTestFinished(() => oneworks.close())
  const codeOf = (work) => work.catch(({ code }) => code)
  await expect.poll(() => codeOf(oneworks.api.getSession({ session: left }))).toBe('session_not_found')

  const original = await oneworks.resume((await oneworks.importHistory()).imported[0].sessionId, { name: 'taken' })
  const { items } = await original.transcript()
  expect(await codeOf(oneworks.fork('taken', { name: 'taken' }))).toBe('name_taken')
  const lengths = new Set()
  let rewound: { forkId: string } | undefined
  const rewinding = original.rewind(items[2].turnId, { what: 'conversation' }).then((result) => {
    rewound = result
  })
  while (!rewound) {
    for (const { id } of await oneworks.list({ allProjects: true }))
      lengths.add(
        (await oneworks.api.readEvents({ session: id })).events.filter(({ type }) => type === 'tool.ended').length,
      )
    await Promise.race([rewinding, new Promise(setImmediate)])
  }
  expect([...lengths].filter((length) => length !== 0 && length !== 200)).toEqual([])
  expect((await oneworks.list({ allProjects: true })).map(({ id }) => id)).toEqual([original.id, rewound.forkId])
  expect((await original.transcript()).items).toMatchObject([...items.slice(0, 2), { code: 'rewound' }])
  const kept = await oneworks.resume(rewound.forkId)
  expect((await kept.transcript()).items).toMatchObject([...items, { code: 'forked' }])

  await kept.remove()
  expect(filesContaining(box.home, 'zebra')).toEqual([])
})

test("a rewind of an extension's task, whose messages have no times, makes the model forget the later turns", async () => {
  const box = await sandbox()
  writeTask(storageOf(box.userHome), 'task', longTask(box.project))
  const oneworks = await createHost({ cwd: box.project, home: box.home, env: box.env })
  onTestFinished(() => oneworks.close())
  const session = await oneworks.resume((await oneworks.importHistory()).imported[0].sessionId)
  const { turnId } = (await session.transcript()).items.findLast(({ kind }) => kind === 'user')
  await (await oneworks.resume((await session.rewind(turnId)).forkId)).remove()
  const remembers = (text: string) => filesContaining(layoutOf(box.home).projects, text).length
  expect([remembers('Which one?'), remembers('Done with B.')]).toEqual([1, 0])
})
