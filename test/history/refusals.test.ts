import { execFileSync } from 'node:child_process'
import { mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { LIMITS } from '../../src/protocol/limits.js'
import { assistant, call, type createClineStore, prompt, result, text } from './cline-store.js'
import { inProcess } from './in-process.js'

type Cline = ReturnType<typeof createClineStore>

const linkAway = (path: string) => {
  renameSync(path, `${path}.real`)
  symlinkSync(`${path}.real`, path)
}
const toPipe = (path: string) => {
  rmSync(path, { force: true })
  execFileSync('mkfifo', [path])
}
const file = (change: (path: string) => void) => (cline: Cline) => change(cline.artifactOf('bad'))
const contents = (json: string) => file((path) => writeFileSync(path, json))
const pathOf = (messages_path: string | null) => (cline: Cline) => cline.add('bad', { row: { messages_path } })
const fields = (artifact: object) => (cline: Cline) => cline.add('bad', { artifact })
const after =
  (...messages: unknown[]) =>
  (cline: Cline) =>
    cline.write('bad', [prompt('Go'), ...messages])

test.each([
  ['a linked artifact', 'history_symlink', file(linkAway)],
  ['a linked folder', 'history_symlink', file((path) => linkAway(dirname(path)))],
  ['a pipe', 'history_special_file', file(toPipe)],
  ['a missing artifact', 'history_artifact_missing', file(rmSync)],
  ['a row with no path', 'history_artifact_missing', pathOf(null)],
  ['traversal', 'history_unsafe_path', pathOf('/data/sessions/../bad.messages.json')],
  ['traversal further up', 'history_unsafe_path', pathOf('/data/../sessions/good/good.messages.json')],
  ['a path to another kind of file', 'history_unsafe_path', pathOf('/data/settings/providers.json')],
  ['an oversized file', 'history_too_large', file((path) => truncateSync(path, LIMITS.historyArtifactBytes + 1))],
  ['deep nesting', 'history_too_complex', contents('['.repeat(100_000) + ']'.repeat(100_000))],
  ['a million objects', 'history_too_complex', contents(`[${'{},'.repeat(1_000_000)}0]`)],
  ['a cut file', 'history_artifact_corrupt', file((path) => truncateSync(path, 100))],
  ['an unknown version', 'history_version', fields({ version: 2 })],
  ['no version', 'history_version', fields({ version: undefined })],
  ["another session's artifact", 'history_origin', pathOf('/data/sessions/good/good.messages.json')],
  ['a wrong shape', 'history_shape', after(assistant({ type: 'text', text: 7 }))],
  ['a result with no call', 'history_tool_pairing', after(result('a'))],
  ['a result before its call', 'history_tool_pairing', after(result('a'), assistant(call('a')))],
  ['two results', 'history_tool_pairing', after(assistant(call('a')), result('a'), result('a'))],
  ['two waiting calls with one id', 'history_tool_pairing', after(assistant(call('a'), call('a')), result('a'))],
  ["another tool's result", 'history_tool_pairing', after(assistant(call('a')), result('a', '', { name: 'editor' }))],
])('%s is diagnosed in preview and skipped whole, and the rest import', async (_, code, spoil) => {
  const { cline, list, importAll, store, history, project, env } = inProcess()
  cline.add('good')
  cline.add('bad')
  spoil(cline)

  expect((await list()).sessions).toMatchObject([
    { nativeSessionId: 'bad', importable: false, problem: { code, hint: expect.any(String) } },
    { nativeSessionId: 'good', importable: true, problem: null },
  ])
  await expect(history.preview({ cwd: project, nativeSessionId: 'bad' }, env)).rejects.toMatchObject({ code })
  expect(await importAll()).toEqual({ imported: ['good'], skipped: { bad: code } })
  expect([...store.sessions.list(undefined)]).toHaveLength(1)
})

test('an id that is no plain name is refused, since it would later name a folder', async () => {
  const { cline, importAll } = inProcess()
  cline.add('bad', { row: { session_id: '../bad' }, artifact: { origin: undefined } })
  expect((await importAll()).skipped).toEqual({ '../bad': 'history_unsafe_path' })
})

const overwrite = (offset: number) => (cline: Cline) => {
  cline.db.exec('PRAGMA wal_checkpoint(TRUNCATE)')
  writeFileSync(cline.database, readFileSync(cline.database).fill(0xff, offset, offset + 4000))
}

test.each<[string, string, (cline: Cline) => void]>([
  ['a missing database', 'history_not_found', (cline) => rmSync(cline.database)],
  ['a linked database', 'history_symlink', (cline) => linkAway(cline.database)],
  ['a linked WAL', 'history_symlink', (cline) => linkAway(`${cline.database}-wal`)],
  ['a linked db folder', 'history_symlink', (cline) => linkAway(dirname(cline.database))],
  ['a linked sessions folder', 'history_symlink', (cline) => linkAway(join(cline.root, 'sessions'))],
  ['a pipe for a database', 'history_special_file', (cline) => toPipe(cline.database)],
  ['a huge database', 'history_too_large', (cline) => truncateSync(cline.database, LIMITS.historyDatabaseBytes + 1)],
  ['a file that is no database', 'history_corrupt', overwrite(0)],
  ['a damaged page', 'history_corrupt', overwrite(4096)],
  ['a missing table', 'history_schema', (cline) => cline.db.exec('DROP TABLE sessions')],
  ['a missing column', 'history_schema', (cline) => cline.db.exec('ALTER TABLE sessions DROP messages_path')],
  [
    'a lock',
    'history_locked',
    (cline) => cline.db.exec('PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE; DELETE FROM sessions'),
  ],
])('%s fails the whole source', async (_, code, spoil) => {
  const { cline, list, importAll, store } = inProcess()
  cline.add('good')
  spoil(cline)

  expect(await list()).toMatchObject({ sessions: [], problems: [{ code }] })
  await expect(importAll()).rejects.toMatchObject({ code, hint: expect.any(String) })
  expect([...store.sessions.list(undefined)]).toEqual([])
})

describe('the size limit', () => {
  const limit = (folder: string, maxFileSizeBytes: number) => {
    mkdirSync(folder, { recursive: true })
    writeFileSync(join(folder, '.oo.config.json'), JSON.stringify({ nativeHistoryImport: { maxFileSizeBytes } }))
  }

  test('can be lowered by a request or a project, and raised only by the global config', async () => {
    const { cline, list, layout, project } = inProcess()
    cline.add('big', { messages: [prompt('Go'), assistant(text('x'.repeat(5000)))] })
    const importable = async (input?: object) => (await list(input)).sessions[0]?.importable

    expect(await importable()).toBe(true)
    expect(await importable({ maxFileSizeBytes: 4000 })).toBe(false)
    limit(project, 4000)
    expect(await importable({ maxFileSizeBytes: 9000 })).toBe(false)
    limit(project, 9000)
    limit(layout.home, 4000)
    expect(await importable()).toBe(false)
    limit(layout.home, 9000)
    expect(await importable()).toBe(true)
  })
})
