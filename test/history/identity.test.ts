import { cpSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test, vi } from 'vitest'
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

test('a session that was rewritten in Cline is reported and left alone', async () => {
  const { cline, importAll, history, env, sessionOf, eventsOf } = inProcess()
  const first = exchange('one')
  for (const id of ['rewritten', 'shortened']) cline.add(id, { messages: first })
  await importAll()
  const before = eventsOf('rewritten')
  cline.write('rewritten', [...exchange('other'), ...exchange('two')])
  cline.write('shortened', first.slice(0, 1))

  expect(await importAll()).toEqual({
    imported: [],
    skipped: { rewritten: 'history_rewritten', shortened: 'history_rewritten' },
  })
  expect(eventsOf('rewritten')).toEqual(before)
  expect(await history.nativeMessages(sessionOf('rewritten').id, env)).toBeNull()
})

test('new turns are announced and imported; beside a session that was continued here, never into it', async () => {
  const { cline, importAll, list, store, sessionOf, itemsOf } = inProcess()
  const first = exchange('one')
  for (const id of ['plain', 'continued']) cline.add(id, { messages: first })
  await importAll()
  const { id } = store.sessions.update(sessionOf('continued').id, { origin: 'continued' })
  store.log.append(id, [{ type: 'turn.started', turnId: 'ours', text: 'Added here' }])
  const ours = [...store.log.read(id)]
  const announced = async () => (await list()).sessions.map((entry) => entry.newTurns && entry.importable)
  cline.write('continued', first, { touched: true })
  expect(await announced()).toEqual([false, false])

  for (const id of ['plain', 'continued']) cline.write(id, [...first, ...exchange('two')])
  expect(await announced()).toEqual([true, true])
  expect((await importAll()).imported).toEqual(['continued', 'plain'])
  expect([...store.log.read(id)]).toEqual(ours)
  expect(sessionOf('continued')).toMatchObject({ origin: 'imported', nativeSessionId: null, facts: { forkOf: id } })
  for (const id of ['plain', 'continued']) expect(itemsOf(id).at(-1)?.text).toBe('Answer to two')
  expect(await announced()).toEqual([false, false])
  expect((await importAll()).imported).toEqual([])
})

test('a sub-agent that is imported later joins a parent that was continued in another folder', async () => {
  const { cline, importAll, store, sessionOf, project } = inProcess()
  cline.add('root', { row: { cwd: '/gone' } })
  cline.add('child', { row: { cwd: '/gone', parent_session_id: 'root' } })
  await importAll({ nativeSessionIds: ['root'] })
  const { id } = store.sessions.update(sessionOf('root').id, { origin: 'continued', cwd: project, project })

  await importAll({ nativeSessionIds: ['child'] })
  expect(sessionOf('child')).toMatchObject({ parentId: id, project })
})

test('string content and a table without its optional columns are read', async () => {
  const { cline, importAll, history, env, sessionOf, itemsOf } = inProcess()
  const messages = ['user', 'assistant'].map((role) => ({ role, content: `From the ${role}` }))
  cline.add('a', { messages })
  cline.db.exec(`CREATE TABLE few AS SELECT session_id, workspace_root, messages_path FROM sessions;
    DROP TABLE sessions; ALTER TABLE few RENAME TO sessions`)

  expect((await importAll()).imported).toEqual(['a'])
  expect(itemsOf('a').map((item) => item.text)).toEqual(['From the user', 'From the assistant'])
  expect((await history.nativeMessages(sessionOf('a').id, env))?.[0]).toEqual({
    role: 'user',
    content: [text('From the user')],
  })
})

test('a source with no history says why, and may start with ~', async () => {
  const { cline, list, root } = inProcess()
  cline.add('a')
  mkdirSync(join(root, 'empty'))
  const sources = ['~/nowhere', '~/empty', cline.database, '~', '~/.cline/data']
  const codes = await Promise.all(sources.map(async (source) => (await list({ source })).problems[0]?.code))
  expect(codes).toEqual([
    'history_source_missing',
    'history_source_empty',
    'history_source_not_folder',
    'history_not_found',
    undefined,
  ])
})

test('a large session is saved in steps: whole beside a second import, and finished after a crash', async () => {
  const { cline, importAll, history, store, project, env, sessionOf, itemsOf } = inProcess()
  const round = (index: number) => [assistant(call('a')), result('a', `mark${index}x ${'word '.repeat(20_000)}`)]
  const messages = [...exchange('one'), prompt('two'), ...Array.from({ length: 40 }, (_, index) => round(index)).flat()]
  for (const id of ['twice', 'crashed']) cline.add(id, { messages })
  const only = (id: string) => importAll({ nativeSessionIds: [id] })
  expect((await Promise.all([only('twice'), only('twice')])).flatMap(({ imported }) => imported)).toEqual(['twice'])
  expect(itemsOf('twice')).toHaveLength(43)

  const append = store.log.append.bind(store.log)
  vi.spyOn(store.log, 'append')
    .mockImplementationOnce(append)
    .mockImplementationOnce(append)
    .mockImplementationOnce(() => {
      throw new Error('No more')
    })
  await expect(only('crashed')).rejects.toThrow('No more')
  expect(itemsOf('crashed').length).toBeLessThan(43)
  expect((await only('crashed')).imported).toEqual(['crashed'])
  expect(itemsOf('crashed')).toEqual(itemsOf('twice'))
  expect(sessionOf('crashed').usage).toEqual(sessionOf('twice').usage)
  expect(await store.search.find('mark39x', project)).toHaveLength(2)
  expect((await history.preview({ cwd: project, nativeSessionId: 'twice' }, env)).at(-1)).toMatchObject({
    code: 'preview_cut',
  })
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
      for (const { nativeSessionId, parentId } of [...store.sessions.list(undefined)]) {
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
  expect([...store.sessions.list(undefined)].map((session) => session.parentId)).toEqual(Array(5).fill(null))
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
    problems: [],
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
  const saved = [...store.sessions.list(project)].length
  expect(saved).toBeGreaterThan(0)
  expect(saved).toBeLessThan(1500)

  expect((await importAll()).imported).toHaveLength(1500 - saved)
  expect([...store.sessions.list(project)].filter(({ id }) => store.log.lastSeq(id) === 3)).toHaveLength(1500)
})
