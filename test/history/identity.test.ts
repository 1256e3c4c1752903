import { cpSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { assistant, call, createClineStore, exchange, prompt, result, text } from './cline-store.js'
import { inProcess } from './in-process.js'

test('importing twice, even at once, adds nothing; a rename follows; a deleted session can come back', async () => {
  const { cline, importAll, list, store, sessionOf, eventsOf } = inProcess()
  const messages = exchange('one')
  cline.add('a', { messages })
  const both = await Promise.all([importAll(), importAll()])
  expect(both.flatMap((outcome) => outcome.imported)).toEqual(['a'])
  const events = eventsOf('a')

  cline.add('a', { messages, row: { metadata_json: '{"title":"Renamed"}' } })
  expect(await importAll()).toEqual({ imported: [], skipped: { a: 'already_imported' } })
  expect(eventsOf('a')).toEqual(events)
  expect((await list()).sessions).toMatchObject([{ imported: true, sessionId: sessionOf('a').id, problem: null }])
  expect(await store.search.find('renamed', undefined)).toMatchObject([{ title: 'Renamed' }])

  store.sessions.remove(sessionOf('a').id)
  expect((await importAll()).imported).toEqual(['a'])
})

test('a session imported at any points of its life ends up as if it were imported once', async () => {
  const { cline, importAll, history, project, env, store, sessionOf, eventsOf } = inProcess()
  const life = [
    ...[prompt('one'), assistant(text('Looking.'), call('a'), call('b')), result('a'), result('b')],
    ...[assistant(text('Found.')), prompt('two'), assistant(call('a')), prompt('three'), assistant(call('a'))],
    ...[result('a', 'needle'), assistant(text('Done.'))],
  ]
  const row = { prompt: 'one' }
  let run = 0
  const property = fc.asyncProperty(fc.subarray([...life.keys()]), async (cuts) => {
    const id = `s${run++}`
    for (const cut of [...cuts, life.length]) {
      cline.add(id, { messages: life.slice(0, cut), row })
      expect((await importAll({ nativeSessionIds: [id] })).imported).toEqual([id])
      expect(store.log.openTurns()).toEqual([])
    }
    const once = await history.preview({ cwd: project, nativeSessionId: id }, env)
    expect(eventsOf(id)).toEqual(once.map((event) => ({ ...event, sessionId: sessionOf(id).id })))
    expect(sessionOf(id).usage?.inputTokens).toBe(500)
    expect(await store.search.find('needle', project)).toHaveLength(run)
  })
  await fc.assert(property, { seed: 5, numRuns: 15 })
})

test('a session that was continued here, or rewritten there, is reported and left alone', async () => {
  const { cline, importAll, history, env, store, sessionOf, eventsOf } = inProcess()
  const first = exchange('one')
  for (const id of ['continued', 'rewritten', 'shortened']) cline.add(id, { messages: first })
  await importAll()
  const before = eventsOf('rewritten')
  store.sessions.update(sessionOf('continued').id, { origin: 'continued' })
  cline.write('continued', [...first, ...exchange('two')])
  cline.write('rewritten', [...exchange('other'), ...exchange('two')])
  cline.write('shortened', first.slice(0, 1))

  expect(await importAll()).toEqual({
    imported: [],
    skipped: { continued: 'history_continued', rewritten: 'history_rewritten', shortened: 'history_rewritten' },
  })
  expect(eventsOf('rewritten')).toEqual(before)
  expect(eventsOf('continued')).toHaveLength(3)
  expect(await history.nativeMessages(sessionOf('rewritten').id, env)).toBeNull()
})

test('the messages to continue from are those of the source now, and the transcript catches up', async () => {
  const { cline, importAll, history, env, sessionOf, itemsOf } = inProcess()
  const first = exchange('one')
  cline.add('a', { messages: first })
  await importAll()
  const grown = [...first, prompt('two'), assistant({ type: 'thinking', thinking: 'Hm.', signature: 'kept' })]
  cline.write('a', grown)

  expect(await history.nativeMessages(sessionOf('a').id, env)).toEqual(grown)
  expect(itemsOf('a').map((item) => item.text)).toEqual(['one', 'Answer to one', 'two', 'Hm.'])
  rmSync(cline.root, { recursive: true })
  expect(await history.nativeMessages(sessionOf('a').id, env)).toBeNull()
})

test('the same id in a second source is refused, but a link to the first source is the first source', async () => {
  const { cline, importAll, list, root } = inProcess()
  cline.add('a')
  await importAll()
  const [copy, link] = [join(root, 'copy'), join(root, 'link')]
  cpSync(cline.root, copy, { recursive: true, preserveTimestamps: true })
  symlinkSync(cline.root, link)

  expect((await list({ source: copy })).sessions).toMatchObject([{ importable: false, imported: false }])
  expect((await importAll({ source: copy })).skipped).toEqual({ a: 'history_duplicate_id' })
  expect((await importAll({ source: link })).skipped).toEqual({ a: 'already_imported' })
})

test('parent links hold in any order of import and deletion, and never dangle', async () => {
  const { cline, importAll, store } = inProcess()
  const child = (agent_id: string, parent_agent_id: string) => ({
    parent_session_id: 'root',
    agent_id,
    parent_agent_id,
  })
  cline.add('root')
  cline.add('child', { row: child('c', 'lead') })
  cline.add('grandchild', { row: child('g', 'c') })
  const parents = { root: '', child: 'root', grandchild: 'child' }
  const idOf = (nativeId: string) => store.imports.find(nativeId)?.sessionId ?? null
  const steps = fc.array(fc.constantFrom(...Object.keys(parents)), { minLength: 3 })

  const property = fc.asyncProperty(steps, async (toggles) => {
    for (const nativeId of toggles) {
      const id = idOf(nativeId)
      if (id) store.sessions.remove(id)
      else await importAll({ nativeSessionIds: [nativeId] })
      for (const { nativeSessionId, parentId } of store.sessions.list(undefined)) {
        expect(parentId).toBe(idOf(parents[nativeSessionId]))
      }
    }
  })
  await fc.assert(property, { seed: 5, numRuns: 15 })
})

test('a parent in another project, in another source or in a loop gives no link', async () => {
  const { cline, importAll, store, root, project } = inProcess()
  cline.add('root')
  cline.add('elsewhere', { row: { parent_session_id: 'root', cwd: '/no/such/project' } })
  cline.add('hen', { row: { parent_session_id: 'egg' } })
  cline.add('egg', { row: { parent_session_id: 'hen' } })
  const other = createClineStore(join(root, 'other'), project)
  other.add('stranger', { row: { parent_session_id: 'root' } })

  await importAll({ allProjects: true })
  await importAll({ source: other.root })
  expect(store.sessions.list(undefined).map((session) => session.parentId)).toEqual(Array(5).fill(null))
  other.db.close()
})

test('the default view is the current project, newest first, and says what it scanned', async () => {
  const { cline, importAll, list, sessionOf, project } = inProcess()
  cline.add('here')
  cline.add('below', { row: { cwd: join(project, 'deleted', 'folder') } })
  const messages_path = 'C:\\Users\\dev\\.cline\\data\\sessions\\windows\\windows.messages.json'
  cline.add('windows', { row: { cwd: 'C:\\shop', messages_path } })
  writeFileSync(cline.artifactOf('windows'), `\uFEFF${readFileSync(cline.artifactOf('windows'), 'utf8')}\r\n`)
  mkdirSync(join(cline.root, 'tasks'))

  expect(await list({ limit: 1 })).toMatchObject({
    sessions: [{ nativeSessionId: 'below' }],
    scanned: { root: cline.root, sessions: 3, matching: 2 },
    problems: [{ code: 'history_legacy' }],
  })
  expect((await importAll()).imported).toEqual(['below', 'here'])
  expect(await importAll({ nativeSessionIds: ['windows', 'typo', 'windows'] })).toEqual({
    imported: ['windows'],
    skipped: { typo: 'history_session_not_found' },
  })
  expect([sessionOf('below').project, sessionOf('windows').project]).toEqual([project, 'C:\\shop'])
})

test("Cline's directory variables are honoured, and a named source wins over them", async () => {
  const { cline, history, root, project, env } = inProcess()
  cline.add('a')
  const found = async (variables: object, source?: string) =>
    (await history.list({ cwd: project, source }, { ...env, ...variables })).sessions[0]?.importable
  const moved = join(root, 'moved')
  renameSync(join(root, '.cline'), moved)
  const data = join(moved, 'data')

  expect(await found({})).toBeUndefined()
  expect(await found({ CLINE_DIR: moved })).toBe(true)
  expect(await found({ CLINE_DIR: root, CLINE_DATA_DIR: data })).toBe(true)
  expect(await found({ CLINE_DB_DATA_DIR: join(data, 'db') })).toBe(false)
  expect(await found({ CLINE_DB_DATA_DIR: join(data, 'db'), CLINE_SESSION_DATA_DIR: join(data, 'sessions') })).toBe(
    true,
  )
  expect(await found({ CLINE_DB_DATA_DIR: root }, '../moved/data')).toBe(true)
})

test('a long import reports progress, lets other work run, and can be interrupted and run again', async () => {
  const { cline, history, importAll, store, project, env } = inProcess()
  for (let index = 0; index < 1500; index++) cline.add(`s${index}`)
  const interrupt = new AbortController()
  for await (const update of history.import({ cwd: project }, env, interrupt.signal)) {
    expect(update).toMatchObject({ type: 'progress', total: 1500 })
    if (update.done) setImmediate(() => interrupt.abort())
  }
  const saved = store.sessions.list(project).length
  expect(saved).toBeGreaterThan(0)
  expect(saved).toBeLessThan(1500)

  expect((await importAll()).imported).toHaveLength(1500 - saved)
  expect(store.sessions.list(project).filter(({ id }) => store.log.lastSeq(id) === 3)).toHaveLength(1500)
})
