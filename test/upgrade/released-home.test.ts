import { execFileSync } from 'node:child_process'
import { readFileSync, realpathSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { runCommands, sandbox } from '../support/index.js'
import { eventsOf, turn } from '../support/inspect.js'

const { root, sessions, files } = JSON.parse(
  gunzipSync(readFileSync('test/fixtures/homes/format-1.json.gz')).toString(),
)

// A home is full of absolute paths and hashes of them, so it is unpacked where it was made.
test.skipIf(realpathSync('/tmp') !== '/tmp')('a home of format 1 opens whole, and its sessions resume', async () => {
  rmSync(root, { recursive: true, force: true })
  const box = await sandbox({
    root,
    script: ({ prompt, step }) =>
      step === 0 && prompt.includes('Touch')
        ? runCommands('touch forsession', 'touch forproject')
        : { text: 'Resumed.' },
  })
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=n', '-c', 'user.email=n@example.com', ...args], { cwd: box.project })
  git('init', '-q')
  git('commit', '-q', '--allow-empty', '-m', 'Start')
  git('worktree', 'add', '-q', '../linked')
  for (const [path, data] of Object.entries(files)) box.write(join(root, path), Buffer.from(data, 'base64'))

  expect(await box.api.listSessions({})).toHaveLength(sessions.length)
  for (const { session, items } of sessions) {
    const { status: _, pid: __, updatedAt: ___, project: ____, model: _____, ...kept } = session
    const now = await box.json(['show', session.id, '--json'])
    expect(now.session).toMatchObject(kept)
    expect(now.items.slice(0, items.length)).toMatchObject(items)
  }
  expect(sessions.filter(({ session }) => session.imported && session.parentId).length).toBeGreaterThan(0)
  expect((await box.json(['list', '--json'])).map(({ name }) => name)).toContain('linked')
  expect(await box.api.search({ text: 'heron' })).toHaveLength(1)

  const resume = async (session, prompt = 'Go on.', ...flags) => {
    expect(await turn(box, ['--resume', session, ...flags, prompt])).toMatchObject({
      error: null,
      code: 0,
      text: 'Resumed.',
    })
    await box.api.stopSession({ session })
    return box.model.requests.at(-1)
  }
  const live = sessions.find(({ session }) => session.title.includes('heron')).session
  expect((await resume(live.id)).raw).toMatch(/Remember the heron.*Heard heron/s)
  expect((await box.api.getSession({ session: live.id })).nativeSessionId).toBe(live.nativeSessionId)
  expect((await resume('planning', 'Go on.', '--permission-mode', 'default')).raw).toMatch(
    /Plan the bridge.*Plan mode has ended/s,
  )
  expect((await resume('image')).raw).toContain('iVBORw0KGgo')
  expect((await resume('linked')).raw).toContain('Work in the worktree')
  await resume('rules', 'Touch both.')
  expect((await eventsOf(box, 'rules', 'tool.decided')).at(-1)).toMatchObject({ allowed: true, by: 'policy' })
  const imported = sessions.find(({ session }) => session.imported && !session.parentId)
  expect((await resume(imported.session.id, 'Go on.', '--here')).raw).toContain(imported.items[0].text.slice(0, 20))

  await box.api.runQueue({ session: 'queued' })
  await expect.poll(() => box.model.requests.at(-1).raw).toMatch(/Please hang.*Heard hang.*Then the otter/s)
})
