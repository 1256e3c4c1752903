import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { opening, writeTask, writeTaskIndex } from './extension-store.js'
import { inProcess } from './in-process.js'

const watcher = vi.hoisted(() => {
  const watcher = {
    onOpen: (_path: string) => {},
    /** Reports the path given to every function of a file module, but for those that open nothing. */
    watch(module: object) {
      const opensNothing = /^(l?stat|exists|realpath)|^[A-Z]/
      const entries = Object.entries(module).map(([name, value]) => {
        if (typeof value !== 'function' || opensNothing.test(name)) return [name, value]
        const watched = (...args: unknown[]) => {
          watcher.onOpen(String(args[0]))
          return value(...args)
        }
        return [name, watched]
      })
      return Object.fromEntries(entries)
    },
  }
  return watcher
})
vi.mock('node:fs', async (original) => watcher.watch(await original()))
vi.mock('node:fs/promises', async (original) => watcher.watch(await original()))
vi.mock('libsql', async (original) => {
  const { default: Libsql } = await original<{ default: new (path: string) => object }>()
  return {
    default: class extends Libsql {
      constructor(path: string) {
        watcher.onOpen(`sqlite:${path}`)
        super(path)
      }
    },
  }
})

function whileOpening(listener: (path: string) => void) {
  watcher.onOpen = listener
  onTestFinished(() => {
    watcher.onOpen = () => {}
  })
}

test('only the lists of sessions and their conversations are opened, and never by SQLite', async () => {
  const { cline, list, importAll, history, sessionOf, project, env, layout } = inProcess()
  cline.add('a')
  cline.add('greedy', { row: { messages_path: join(cline.root, 'settings', 'providers.json') } })
  cline.write('unlisted', [])
  for (const name of [
    'settings/providers.json',
    'secrets.json',
    'db/teams.db',
    'sessions/a/a.json',
    'tasks/1/ui_messages.json',
    'state/globalState.json',
  ]) {
    mkdirSync(dirname(join(cline.root, name)), { recursive: true })
    writeFileSync(join(cline.root, name), '{}')
  }
  writeTask(cline.root, '1', [opening('Go', project)])
  writeTaskIndex(cline.root, [])
  const opened = new Set<string>()
  whileOpening((path) => opened.add(path))

  await list()
  await history.preview({ cwd: project, nativeSessionId: 'a' }, env)
  await importAll()
  await history.nativeMessages(sessionOf('a').id, env)

  const inSource = [...opened].filter((path) => path.includes(cline.root)).map((path) => relative(cline.root, path))
  expect(inSource.sort()).toEqual([
    'db/sessions.db',
    'db/sessions.db-wal',
    'sessions/a/a.messages.json',
    'state/taskHistory.json',
    'tasks',
    'tasks/1/api_conversation_history.json',
  ])
  const databases = [...opened].filter((path) => path.startsWith('sqlite:'))
  expect(databases).toEqual(Array(4).fill(expect.stringMatching(`^sqlite:file://${layout.scratch}/.*\\?mode=ro$`)))
})

test('a checkpoint between the reading of the database and of its WAL loses no row', async () => {
  const { cline, importAll } = inProcess()
  cline.db.exec('PRAGMA wal_checkpoint(TRUNCATE)')
  cline.add('in-the-wal')
  whileOpening((path) => path.endsWith('-wal') && cline.db.exec('PRAGMA wal_checkpoint(TRUNCATE)'))

  expect((await importAll()).imported).toEqual(['in-the-wal'])
})

test('a source that will not hold still fails closed', async () => {
  const { cline, importAll } = inProcess()
  cline.add('a')
  whileOpening(
    (path) => path === cline.database && cline.db.exec('UPDATE sessions SET pid = pid + 1; PRAGMA wal_checkpoint'),
  )

  await expect(importAll()).rejects.toMatchObject({ code: 'history_busy' })
})

test('an artifact that Cline is in the middle of writing is read once it is whole', async () => {
  const { cline, importAll } = inProcess()
  cline.add('a')
  const whole = readFileSync(cline.artifactOf('a'))
  writeFileSync(cline.artifactOf('a'), whole.subarray(0, 50))
  whileOpening((path) => {
    if (path !== cline.artifactOf('a')) return
    watcher.onOpen = () => {}
    setImmediate(() => appendFileSync(path, whole.subarray(50)))
  })

  expect((await importAll()).imported).toEqual(['a'])
})

test('beside a process that keeps writing, every snapshot is a state that the database was in', async () => {
  const { cline, list } = inProcess()
  const writer = `
    const db = new (require('libsql'))(process.argv[1])
    db.exec('PRAGMA wal_autocheckpoint = 100; PRAGMA synchronous = OFF')
    const insert = db.prepare('INSERT INTO sessions (session_id) VALUES (?)')
    let count = 0
    setInterval(() => { insert.run([String(count++)]); console.log() }, 10)`
  const child = spawn(process.execPath, ['-e', writer, cline.database], { stdio: ['ignore', 'pipe', 'inherit'] })
  let written = 0
  child.stdout.on('data', (lines) => {
    written += lines.length
  })
  try {
    while (written < 100 && child.exitCode === null) {
      const atLeast = written
      const ids = (await list({ allProjects: true })).sessions.map((entry) => Number(entry.nativeSessionId))
      expect(ids.length).toBeGreaterThanOrEqual(atLeast)
      expect(ids.sort((a, b) => a - b)).toEqual([...ids.keys()])
    }
    expect(child.exitCode).toBeNull()
  } finally {
    if (child.kill()) await once(child, 'exit')
  }
})
