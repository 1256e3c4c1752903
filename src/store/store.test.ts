import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { Database } from '../platform/sqlite.js'
import { notice } from '../protocol/notice.js'
import { MIGRATIONS, migrate } from './migrations.js'
import { Store } from './store.js'

const USAGE = { inputTokens: 10, outputTokens: 1, cacheReadTokens: 0, cacheWriteTokens: 0, costUsd: null }
const started = (text: string, turnId = 't') => ({ type: 'turn.started', turnId, text }) as const
const said = (text: string) => ({ type: 'text', text }) as const
const ended = (turnId = 't') =>
  ({ type: 'turn.ended', turnId, status: 'completed', usage: USAGE, error: null }) as const

function scratchPath() {
  const folder = mkdtempSync(join(tmpdir(), 'ow-store-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return join(folder, 'sessions.db')
}

function open(path = scratchPath()) {
  const store = new Store(path)
  onTestFinished(() => store.close())
  const create = (fields: object = {}) => store.sessions.create({ cwd: '/p', project: '/p', ...fields }).id
  const withReply = (reply: string, fields?: object) => {
    const id = create(fields)
    store.log.append(id, [started('Go'), said(reply), ended()])
    return id
  }
  /** The answer must be the same before the index has caught up, and after. */
  const found = async (text: string, project?: string) => {
    const before = await store.search.find(text, project)
    await store.words.catchUp()
    expect(await store.search.find(text, project)).toEqual(before)
    return before.map((hit) => hit.sessionId)
  }
  return { path, store, create, withReply, found }
}

describe('the log', () => {
  test('keeps events, turns, title and usage across a restart, in a private file', () => {
    const { path, store, create } = open()
    const id = create()
    const pieces = Array.from({ length: 450 }, (_, index) => said(`\0${index}`))
    store.log.append(id, [started('  First\nprompt'), ...pieces, ended()])
    store.log.append(id, [started('Second', 'u'), ended('u'), { ...started('Third', 'v'), type: 'turn.queued' }])

    const { log, sessions } = open(path).store
    expect([...log.read(id, 1)].slice(0, 450)).toMatchObject(pieces)
    expect([...log.readBackwards(id)].reverse()).toEqual([...log.read(id)])
    expect(log.openTurns()).toEqual([{ sessionId: id, id: 'v', seq: 455, status: 'queued' }])
    expect(log.turn(id, 'u')?.status).toBe('completed')
    expect(sessions.get(id)).toMatchObject({ title: 'First prompt', usage: { inputTokens: 20, costUsd: null } })
    expect(statSync(path).mode & 0o777).toBe(0o600)
  })

  test('sheds a long log in steps, and keeps its count until the session is removed', async () => {
    const { store, create } = open()
    const id = create()
    store.log.append(id, [started('Go'), ...Array.from({ length: 450 }, () => said('x')), ended()])
    await store.log.shed(id)
    expect([store.log.lastSeq(id), [...store.log.read(id)].length]).toEqual([452, 1])
  })

  test('events that are taken back are gone at once, and deleted in steps, also after a crash', async () => {
    const { store, create, path } = open()
    const id = create()
    const long = Array.from({ length: 450 }, () => said('x'))
    store.log.append(id, [started('Kept'), ended(), started('Taken', 'u'), ...long, ended('u')])
    expect(() => store.log.takeBack(id, 3, () => JSON.parse(''))).toThrow()
    expect([...store.log.read(id)]).toHaveLength(454)
    store.log.takeBack(id, 3, () => store.log.append(id, [said('after')]))
    const seqs = ({ log }: Store) => [log.read(id), log.readBackwards(id)].map((all) => [...all].map(({ seq }) => seq))
    const expected = [
      [1, 2, 455, 456],
      [456, 455, 2, 1],
    ]
    expect(seqs(store)).toEqual(expected)
    store.close()
    const next = open(path).store
    expect([seqs(next), next.log.nextTurnNumber(id)]).toEqual([expected, 3])
    await next.log.sweep()
    expect([seqs(next), next.db.json('SELECT count(*) FROM events')]).toEqual([expected, 4])
  })

  test('refuses work that outlives the store', () => {
    const { store, create } = open()
    const id = create()
    store.close()
    expect(() => store.log.append(id, [said('late')])).toThrow('not open')
  })

  test('stores nothing of an append that fails', async () => {
    const { store, create, found } = open()
    const id = create()
    const unwritable = { ...said(''), text: 1n }
    expect(() => store.log.append(id, [started('needle'), ended(), unwritable])).toThrow(TypeError)
    expect([store.log.lastSeq(id), store.log.turns(id), await found('needle')]).toEqual([0, [], []])
  })
})

test('a session is named by its id, its name or a unique prefix', () => {
  const { store, create } = open()
  create({ id: 'abc1', name: 'fix' })
  create({ id: 'abc2', name: 'fix', project: '/other' })
  const failure = (code: string) => expect.objectContaining({ code })

  expect(store.sessions.resolve('fix', '/other').id).toBe('abc2')
  expect(store.sessions.resolve(create({ id: 'def1' }).slice(0, 2)).id).toBe('def1')
  expect(() => store.sessions.resolve('abc')).toThrow(failure('session_ambiguous'))
  expect(() => store.sessions.resolve('fix')).toThrow(failure('session_ambiguous'))
  expect(() => store.sessions.resolve('%')).toThrow(failure('session_not_found'))
  expect(() => create({ name: 'fix' })).toThrow(failure('name_taken'))
})

describe('opening', () => {
  test('migrates an older format with its data, or changes nothing', () => {
    const { path, store, withReply } = open()
    const id = withReply('Hello')
    const step = 'ALTER TABLE sessions ADD pinned INTEGER DEFAULT 7'

    expect(() => migrate(store.db, path, [...MIGRATIONS, step, 'NOT SQL'])).toThrow(/syntax/)
    migrate(store.db, path, [...MIGRATIONS, step])
    migrate(store.db, path, [...MIGRATIONS, step])
    expect(store.db.all('SELECT id, pinned FROM sessions')).toEqual([{ id, pinned: 7 }])
  })

  test.each<[string, (path: string) => void]>([
    ['database_newer', (path) => new Database(path).exec(`PRAGMA user_version = ${MIGRATIONS.length + 1}`)],
    ['database_corrupt', (path) => writeFileSync(path, 'This is no database. '.repeat(500))],
  ])('refuses with %s, and leaves the file as it is', (code, write) => {
    const path = scratchPath()
    write(path)
    const before = readFileSync(path)
    expect(() => new Store(path)).toThrow(expect.objectContaining({ code, message: expect.stringContaining(path) }))
    expect(readFileSync(path)).toEqual(before)
  })
})

describe('search', () => {
  test.each([
    ['The RATE\nlimiter broke', 'rate limit', 'limit rate'],
    ['请修复购物车的错误', '购物', '物购'],
    ['使用React开发', 'react开', '用开'],
    ['แก้ไขตะกร้าสินค้า', 'ตะกร้า', 'ตะไข'],
    ['Исправь КОРЗИНУ', 'корзин', 'корзина'],
    ['Re\u0301sume\u0301', 'résumé', 'résumés'],
    ['cart🛒full', '🛒', '🛍'],
    ['a "quoted" AND (b* OR NEAR', '"quoted" AND (b*', '"quoted" OR'],
    ['Use C++ here', 'c++', 'c#'],
    ['100% of a_b', '100%', '1_0'],
    ['x => y', '=>', '%'],
    ['a rate limiter', 'rate l', 'imiter'],
    ['plan b', 'b', 'n'],
  ])('in %j finds %j and not %j', async (text, present, absent) => {
    const { withReply, found } = open()
    const id = withReply(text)
    expect([await found(present), await found(absent)]).toEqual([[id], []])
  })

  test('finds any run of words, however the reply was cut into pieces, during the turn and after', async () => {
    const { store, create, found } = open()
    const word = fc.string({
      unit: fc.oneof(fc.constantFrom(...'ab"*-(:^中\0'), fc.string({ unit: 'grapheme', maxLength: 1 })),
    })
    const property = fc.asyncProperty(
      fc.array(word, { minLength: 1 }),
      fc.nat(),
      fc.integer({ min: 1, max: 5 }),
      async (words, at, size) => {
        const [text, query] = [
          words.join(' '),
          words
            .slice(at % words.length)
            .slice(0, 2)
            .join(' '),
        ]
        fc.pre(query.trim() !== '')
        const id = create()
        store.log.append(id, [started('')])
        for (let start = 0; start < text.length; start += size)
          store.log.append(id, [said(text.slice(start, start + size))])
        expect(await found(query)).toEqual([id])
        store.log.append(id, [ended()])
        expect(await found(query)).toEqual([id])
        store.db.transaction(() => store.sessions.remove(id))
      },
    )
    await fc.assert(property, { seed: 5, numRuns: 300 })
  })

  test('gives one hit a session, newest first, with a snippet, within the project and the limit', async () => {
    const { store, create, withReply, found } = open()
    const old = create()
    const call = { callId: 'c', name: 'run_commands', kind: 'execute', subjects: ['grep needle'], input: {} } as const
    const at = '2020-01-01T00:00:00.000Z'
    store.log.append(old, [
      started('Go'),
      { type: 'tool.called', call },
      ended(),
      started('needle', 'u'),
      { ...ended('u'), at },
    ])
    const recent = withReply(`${'before '.repeat(50)}needle\n${'after '.repeat(50)}`, { project: '/other' })

    expect([await found('needle'), await found('needle', '/p')]).toEqual([[recent, old], [old]])
    expect(await store.search.find('needle', undefined, 1)).toEqual([
      { sessionId: recent, title: 'Go', seq: 2, snippet: expect.stringMatching(/^….{20,24}needle after.{110,130}…$/) },
    ])
  })

  test('a hit names the item that matches, and shows the word early', async () => {
    const { store, create, found } = open()
    const id = create()
    const call = { callId: 'c', name: 'run_commands', kind: 'execute', subjects: ['ls'], input: {} } as const
    store.log.append(id, [
      started('Go'),
      said('The nee'),
      said('dle'),
      { type: 'tool.called', call },
      { type: 'turn.joined', turnId: 'steer', text: 'Use tabs' },
      { type: 'tool.ended', callId: 'c', status: 'completed', output: `${'很长的句子'.repeat(40)}购物车坏了` },
      ended(),
    ])
    const hit = async (text: string) => (await found(text)) && (await store.search.find(text, undefined))[0]

    expect(await hit('needle')).toMatchObject({ seq: 2, snippet: 'The needle' })
    expect(await hit('use tabs')).toMatchObject({ seq: 5 })
    expect(await hit('购物车')).toMatchObject({ seq: 4, snippet: expect.stringMatching(/^….{12}购物车坏了$/) })
  })

  test('what a crash left unindexed is found, and indexed after the next start, a long turn in parts', async () => {
    const { path, store, create } = open()
    const id = create()
    const notices = Array.from({ length: 40 }, (_, index) =>
      notice('info', 'x', `mark${index}x ${'word '.repeat(4000)}`),
    )
    store.log.append(id, [started('Go'), ...notices, ended()])
    store.words.close()

    const next = open(path).store
    const seqs = () => Promise.all(notices.map(async (_, n) => (await next.search.find(`mark${n}x`, '/p'))[0]?.seq))
    expect(await seqs()).toEqual(notices.map((_, index) => index + 2))
    await expect
      .poll(() => next.db.all('SELECT 1 FROM turns WHERE unindexed_from IS NULL AND index_parts > 3'))
      .toHaveLength(1)
    expect(await seqs()).toEqual(notices.map((_, index) => index + 2))
    next.sessions.remove(id)
    await next.words.catchUp()
    expect(next.db.all(`SELECT rowid FROM turn_words('word')`)).toEqual([])
  })

  test('one very long text is indexed in pieces, and a phrase across a cut is found', async () => {
    const { store, withReply, found } = open()
    const word = (index: number) => `w${index.toString().padStart(6, '0')}`
    const id = withReply(Array.from({ length: 70_000 }, (_, index) => word(index)).join(' '))
    for (const at of [0, 15_350, 16_370, 31_730, 69_970]) {
      const phrase = Array.from({ length: 30 }, (_, index) => word(at + index)).join(' ')
      expect(await found(phrase)).toEqual([id])
    }
    expect(store.db.json('SELECT index_parts FROM turns')).toBeGreaterThan(3)
  })

  test('the index stays sound through many deletions', async () => {
    const { store, withReply, found } = open()
    const words = (seed: number) => Array.from({ length: 60 }, (_, index) => `w${(seed * index) % 7}`).join(' ')
    const ids = store.db.transaction(() => Array.from({ length: 1000 }, (_, index) => withReply(words(index))))
    await store.words.catchUp()
    for (const id of ids.splice(0, 700)) store.sessions.remove(id)
    const erasing = store.erase()
    ids.push(withReply(words(1)))
    await Promise.all([erasing, store.words.catchUp()])

    expect((await found('w0')).sort()).toEqual(ids.sort())
    expect(store.db.all('PRAGMA integrity_check')).toEqual([{ integrity_check: 'ok' }])
  })

  test('deleting a session leaves none of its text on disk', async () => {
    const { path, store, withReply, found } = open()
    const [kept, deleted] = [withReply('shared words'), withReply('shared zqxjconfidential')]
    const onDisk = () =>
      readdirSync(dirname(path)).some((name) => readFileSync(join(dirname(path), name)).includes('jconfidential'))
    // Enough for the index to be rewritten in several steps.
    for (let index = 0; index < 40; index++)
      withReply(Array.from({ length: 5000 }, (_, word) => (index * 7_654_321 + word * 7919).toString(36)).join(' '))
    await store.words.catchUp()
    await store.erase()
    expect(onDisk()).toBe(true)

    store.sessions.remove(deleted)
    await store.erase()
    expect([await found('shared'), onDisk()]).toEqual([[kept], false])
  })
})
