import * as fs from 'node:fs'
import { afterEach, expect, test, vi } from 'vitest'
import { applyEdit, sameChange } from '../../src/tools/edits/index.js'
import { patchOf, project } from './project.js'

/** Counts down with each call that changes the disk, and fails the one at which it reaches zero. */
const disk = vi.hoisted(() => {
  const state = {
    callsLeft: -1,
    failing: (real, names: string[]) => ({
      ...real,
      ...Object.fromEntries(
        names.map((name) => [
          name,
          (...args) => {
            if (state.callsLeft-- === 0) throw Object.assign(new Error('ENOSPC: no space left'), { code: 'ENOSPC' })
            return real[name](...args)
          },
        ]),
      ),
    }),
  }
  return state
})
vi.mock('node:fs', async (real) => disk.failing(await real(), ['renameSync', 'writeSync', 'mkdirSync', 'chmodSync']))
vi.mock('node:fs/promises', async (real) => disk.failing(await real(), ['writeFile']))
afterEach(() => {
  disk.callsLeft = -1
})

const zero = { path: 'src/a', old_text: 'x=9', new_text: 'x=0' }

test('a line that changes while the edit waits makes a different change; one far away does not', async () => {
  const body = '1\n2\n3\nx=9\n'
  const { plan, write, text } = project({ 'src/a': body })
  const approved = await plan(zero)
  write('src/a', body.replace('9', '95'))
  expect(await applyEdit(approved)).toBe('stale')
  expect(text('src/a')).toContain('x=95')
  expect(sameChange(approved, await plan(zero))).toBe(false)
  write('src/a', `new\n${body}`)
  expect(sameChange(approved, await plan(zero))).toBe(true)
})

test('the removal of a file that has changed since is a different change', async () => {
  const { plan, write } = project({ a: Buffer.alloc(8) })
  const approved = await plan(patchOf('*** Delete File: a'))
  write('a', Buffer.alloc(9))
  expect(sameChange(approved, await plan(patchOf('*** Delete File: a')))).toBe(false)
})

test('a renamed file, folder or project does not come back', async () => {
  for (const moved of ['p/src/a', 'p/src', 'p']) {
    const outer = project()
    const { plan } = project({ 'src/a': 'x=9' }, outer.at('p'))
    const plans = [await plan(zero), ...(moved === 'p/src/a' ? [] : [await plan({ path: 'src/b', new_text: 'b' })])]
    fs.renameSync(outer.at(moved), outer.at('elsewhere'))
    for (const planned of plans) expect(await applyEdit(planned)).toBe('stale')
    await expect(plan(zero)).rejects.toThrow(moved === 'p' ? /is gone/ : /does not exist/)
    expect(fs.existsSync(outer.at(moved))).toBe(false)
  }
})

test('a link that now leads elsewhere, or a file that has appeared, makes the plan stale', async () => {
  const { plan, at, write } = project({ 'one/a': 'x=9', 'two/a': 'x=9' })
  fs.symlinkSync('one', at('src'))
  const [approved, creation] = [await plan(zero), await plan({ path: 'b', new_text: 'b' })]
  fs.unlinkSync(at('src'))
  fs.symlinkSync('two', at('src'))
  write('b', 'mine')
  expect([await applyEdit(approved), await applyEdit(creation)]).toEqual(['stale', 'stale'])
  expect(sameChange(approved, await plan(zero))).toBe(false)
})

test('modes, owners and links stay', async () => {
  const { edit, at, tree } = project({ script: 'x=9', shared: 'x=9' })
  if (process.getuid() === 0) fs.chownSync(at('script'), 1234, 1234)
  fs.chmodSync(at('script'), 0o751)
  const { mode, uid, gid } = fs.statSync(at('script'))
  fs.symlinkSync('script', at('soft'))
  fs.linkSync(at('shared'), at('hard'))
  expect((await edit({ ...zero, path: 'soft' })).paths).toEqual([at('script')])
  await edit({ ...zero, path: 'hard', new_text: 'x' })
  expect(fs.readlinkSync(at('soft'))).toBe('script')
  await edit(patchOf('*** Delete File: soft', '*** Update File: script', '*** Move to: moved'))
  expect(tree()).toEqual({ moved: 'x=0', shared: 'x', hard: 'x' })
  expect(fs.statSync(at('moved'))).toMatchObject({ mode, uid, gid })
})

test('a file that may have an access list stays the same file', async () => {
  const { edit, at } = project({ listed: 'x=9' })
  fs.chmodSync(at('listed'), 0o670)
  const { ino } = fs.statSync(at('listed'))
  await edit({ ...zero, path: 'listed' })
  expect([fs.statSync(at('listed')).ino, fs.readFileSync(at('listed'), 'utf8')]).toEqual([ino, 'x=0'])
})

test('whichever write of a patch fails, every file is as before', async () => {
  const { plan, at, tree } = project({ a: 'a\n', b: 'b\n', c: 'c\n', d: 'd\n' })
  fs.linkSync(at('b'), at('link'))
  const before = tree()
  const input = patchOf(
    ...['*** Update File: a', '-a', '+A', '*** Update File: b', '-b', '+longer', '*** Delete File: c'],
    ...['*** Add File: new/deep/e', '+e', '*** Update File: d', '*** Move to: new/d'],
  )
  let faults = 0
  for (; ; faults++) {
    const planned = await plan(input)
    disk.callsLeft = faults
    const outcome = await applyEdit(planned).catch((error) => error)
    disk.callsLeft = -1
    if (outcome === 'applied') break
    expect(outcome).toMatchObject({ code: 'edit_failed', message: expect.stringMatching(/ENOSPC.*No file was/) })
    expect(tree()).toEqual(before)
  }
  expect(faults).toBeGreaterThan(10)
  const folders = { new: null, 'new/deep': null }
  expect(tree()).toEqual({ a: 'A\n', b: 'longer\n', link: 'longer\n', 'new/d': 'd\n', 'new/deep/e': 'e', ...folders })
})

test('edits of one file at the same moment all arrive', async () => {
  const names = Array.from({ length: 20 }, (_, n) => `<${n}>`)
  const { edit, text } = project({ a: names.map((name) => `${name}=9`).join('\n') })
  await Promise.all(names.map((name) => edit({ path: 'a', old_text: `${name}=9`, new_text: `${name}=0` })))
  expect(text('a')).toBe(names.map((name) => `${name}=0`).join('\n'))
})
