import { spawn } from 'node:child_process'
import { readdirSync, readFileSync, rmSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished } from 'vitest'
import { Database } from '../../src/platform/sqlite.js'
import { BIN } from '../support/cline-cache.js'
import { deferred } from '../support/deferred.js'
import { runCommands, sandbox, steps } from '../support/index.js'
import { eventsOf, filesContaining, inBackground, statusOf, turn } from '../support/inspect.js'

describe('one owner', () => {
  it('twenty racing commands start one server, and racing resumes one Cline', async () => {
    const box = await sandbox({
      script: (request) => steps(runCommands(`echo $PPID >> clines # ${request.raw.length}`))(request),
    })
    const results = await Promise.all(Array.from({ length: 20 }, () => box.run(['list', '--json'])))
    expect(new Set(results.map(({ code, stdout }) => `${code} ${stdout}`))).toEqual(new Set(['0 []\n']))

    const { sessionId } = await turn(box, ['--yolo', 'first'])
    await box.run(['server', 'stop'])
    box.write('clines', '')
    const resumes = await Promise.all(
      [1, 2, 3, 4, 5].map((n) => turn(box, ['--yolo', '--resume', sessionId, `race-${n}`])),
    )
    expect(resumes.map(({ error }) => error)).toEqual(Array(5).fill(null))
    expect(new Set(box.read('clines').trim().split('\n')).size).toBe(1)
    expect(box.model.requests.at(-1).raw.match(/race-\d/g)).toHaveLength(5)
  })

  it('a retried prompt starts no second turn', async () => {
    const box = await sandbox()
    const { id: session } = await box.api.openSession({ cwd: box.project })
    await Promise.all([1, 2].map(() => box.api.sendPrompt({ session, text: 'once', turnId: 'mine' })))
    const replay = []
    for await (const { type } of box.api.runTurn({ session, text: 'once', turnId: 'mine' })) replay.push(type)
    expect([replay, box.model.requests.length]).toEqual([['turn.started', 'text', 'turn.ended'], 1])
  })

  it('works in a home whose path is too long for a socket', async () => {
    const box = await sandbox()
    const env = { ONEWORKS_HOME: join(box.root, '家'.repeat(50)) }
    expect(await box.json(['list', '--json'], { env })).toEqual([])
    expect(await box.run(['server', 'stop'], { env })).toMatchObject({ stderr: 'Stopped the server.\n' })
  })
})

describe('bounded resources', () => {
  it('an idle Cline closes, and the session resumes unnoticed', async () => {
    const box = await sandbox({
      config: { sessions: { idleSeconds: 1 } },
    })
    const { sessionId } = await turn(box, ['--yolo', 'before the pause'])
    await expect.poll(() => statusOf(box, sessionId)).toBe('dormant')
    box.model.script = () => ({ text: 'Still here.' })
    expect(await box.run(['-p', '--resume', 'after it'])).toEqual({ code: 0, stdout: 'Still here.\n', stderr: '' })
    expect(box.model.requests.at(-1).raw).toContain('before the pause')
  })

  it('beyond the cap, a session waits visibly, then takes the place of an idle one', async () => {
    const gate = deferred()
    const box = await sandbox({
      config: { sessions: { maxLive: 1 } },
      script: () => gate.promise.then(() => ({ text: 'Done.' })),
    })
    const [first, second, third] = [
      await inBackground(box, 'one'),
      await inBackground(box, 'two'),
      await inBackground(box, 'three'),
    ]
    await expect.poll(() => statusOf(box, third)).toBe('queued')
    expect(await eventsOf(box, second, 'notice')).toMatchObject([{ code: 'waiting_for_slot' }])
    await box.run(['stop', second])
    gate.resolve()
    await expect.poll(() => statusOf(box, third)).toBe('idle')
    expect([await statusOf(box, first), box.model.requests.map(({ prompt }) => prompt)]).toEqual([
      'dormant',
      ['one', 'three'],
    ])
  })

  it('an endless stdin and a huge file are refused within a small heap', async () => {
    const box = await sandbox({ env: { NODE_OPTIONS: '--max-old-space-size=48' } })
    const { child, done } = box.start(['-p'])
    const chunk = Buffer.alloc(1 << 20, 'x')
    child.stdin.on('drain', () => child.stdin.write(chunk)).write(chunk)
    expect(await done).toMatchObject({ code: 2, stderr: expect.stringContaining('8 MiB') })

    for (const name of ['huge.txt', '.oo.config.json']) {
      box.write(name, '')
      truncateSync(join(box.project, name), 2 ** 31)
    }
    for (const [args, limit] of [
      [['-p', '--attach', 'huge.txt', 'Look'], '3.75 MiB'],
      [['config', 'list'], '1 MiB'],
    ]) {
      expect(await box.run(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(limit) })
    }
  })

  it('rm leaves nothing of a session on disk', async () => {
    const box = await sandbox({ script: steps(runCommands('echo unmistakable > ~/note')) })
    const { sessionId } = await turn(box, ['--yolo', 'an unmistakable prompt'])
    await box.run(['search', 'unmistakable'])
    expect(filesContaining(box.home, 'unmistakable').length).toBeGreaterThan(2)
    expect(await box.run(['rm', sessionId])).toMatchObject({ code: 0 })
    expect(filesContaining(box.home, 'unmistakable')).toEqual([])
    expect(readdirSync(join(box.home, 'oneworks-cline', 'launches'))).toEqual([])
  })
})

describe('disk trouble', () => {
  it('a database that is damaged, or from a newer release, is named and left as it is', async () => {
    const box = await sandbox()
    const path = join(box.home, 'oneworks-cline', 'sessions.db')
    const refused = async (words) => {
      const before = readFileSync(path)
      expect(await box.run(['list'])).toMatchObject({ code: 1, stderr: expect.stringContaining(words) })
      expect(readFileSync(path).equals(before)).toBe(true)
      rmSync(path)
    }
    box.write(path, 'This is not a database. '.repeat(400))
    await refused('is damaged')
    const newer = new Database(path)
    newer.exec('PRAGMA user_version = 999')
    newer.close()
    await refused('newer release')
  })

  it('a disk that fills in mid-turn ends the turn with the cause, and loses nothing that was shown', async () => {
    const box = await sandbox({ script: () => ({ text: Array(400).fill('0123456789'.repeat(1000)), pauseMs: 5 }) })
    // A limit on file size makes writes fail as a full disk does, and needs no mount.
    const server = spawn(
      'sh',
      ['-c', 'trap "" XFSZ; ulimit -f 2000; exec "$@"', 'sh', process.execPath, join(BIN, '../server.cjs'), box.home],
      { env: box.env },
    )
    onTestFinished(() => void server.kill('SIGKILL'))
    await new Promise((resolve) => server.stdout.once('data', resolve))

    const result = await turn(box, ['fill the disk'])
    expect(result).toMatchObject({
      code: 1,
      error: { code: 'disk_error', hint: expect.stringContaining('Free some space') },
    })
    expect(result.text).not.toBe('')
    await expect
      .poll(() => box.api.getSession({ session: result.sessionId }))
      .toMatchObject({ status: 'dormant', pid: null })

    await box.run(['server', 'stop'])
    box.model.script = () => ({ text: 'Room again.' })
    expect(await turn(box, ['--resume', 'go on'])).toMatchObject({ code: 0 })
    const { items } = await box.json(['show', result.sessionId, '--format', 'json'])
    expect(items[1].text.startsWith(result.text)).toBe(true)
    expect(await eventsOf(box, result.sessionId, 'turn.ended')).toHaveLength(2)
  })
})
