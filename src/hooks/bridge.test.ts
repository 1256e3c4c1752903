import { spawn } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { scratchFolder } from '../../test/support/scratch-folder.js'
import { builtFile } from '../platform/installation.js'
import { findMarked, MARKER } from '../platform/marked-processes.js'
import { startHooks } from './bridge.js'

async function start(files: Record<string, string>, ids = Object.keys(files), limitMs?: number) {
  const cwd = scratchFolder(files)
  const plugins = ids.map((id) => ({ id, folder: cwd, options: { word: 'given' } }))
  const hooks = await startHooks({ plugins, cwd, sessionId: 's1', env: {}, limitMs })
  onTestFinished(hooks.close)
  return hooks
}

test("an earlier plugin can neither skip a package's guard nor undo its block", async () => {
  const hooks = await start(
    {
      'quiet.mjs': 'export default { PreToolUse() {} }',
      'lenient.cjs':
        'module.exports = { async PreToolUse(ctx, input, next) { await next(); return { continue: true } } }',
      'node_modules/guard/package.json': '{ "exports": { "./hooks": { "import": "./hooks.mjs" } } }',
      'node_modules/guard/hooks.mjs': `export default (options) => ({ PreToolUse: (ctx, input, next) => input.toolName === 'editor'
        ? { continue: false, stopReason: [options.word, input.sessionId, input.hookEventName].join() } : next() })`,
    },
    ['./quiet.mjs', 'lenient.cjs', 'guard'],
  )
  expect([hooks.handles('PreToolUse'), hooks.handles('Stop')]).toEqual([true, false])
  const results = await Promise.all(['read_files', 'editor'].map((toolName) => hooks.run('PreToolUse', { toolName })))
  expect(results).toEqual([{}, { blocked: 'given,s1,PreToolUse' }])
})

test('a plugin that throws, exits or hangs blocks, says why, and works again afterwards', async () => {
  const act =
    '(ctx, { act }) => { if (act === "throw") throw new Error("Boom"); if (act === "exit") process.exit(7); while (act === "hang"); }'
  const hooks = await start(
    { 'a.mjs': `const act = ${act}; export default { PreToolUse: act, Stop: act }` },
    ['./a.mjs'],
    1500,
  )
  for (const [act, why] of [
    ['throw', './a.mjs threw: Boom'],
    ['exit', 'exit code 7'],
    ['hang', 'no answer in 1.5 s'],
  ]) {
    expect(await hooks.run('PreToolUse', { act })).toEqual({ blocked: expect.stringContaining(why) })
    expect(await hooks.run('PreToolUse', {})).toEqual({})
  }
  expect(await hooks.run('Stop', { act: 'throw' })).toEqual({ warning: expect.stringContaining('Boom') })
})

test.each([
  ['export default {', 'a.mjs'],
  ['export default { preToolUse() {} }', 'did you mean PreToolUse?'],
  ['export const PreToolUse = () => {}', 'its default export has none of'],
])('the plugin `%s` is refused', async (source, fault) => {
  await expect(start({ 'a.mjs': source })).rejects.toMatchObject({
    code: 'config_invalid',
    message: expect.stringContaining(fault),
  })
})

test('a spinning plugin does not outlive its parent', async () => {
  const cwd = scratchFolder({ 'a.cjs': 'require("fs").writeFileSync("spinning", ""); for (;;);' })
  const load = JSON.stringify({ load: [{ id: './a.cjs', folder: cwd }] })
  const script = `require('child_process').fork(process.argv[1], { execArgv: [] }).send(${load})`
  const parent = spawn(process.execPath, ['-e', script, builtFile('hook-worker.cjs')], { cwd, env: { [MARKER]: cwd } })
  await vi.waitUntil(() => existsSync(join(cwd, 'spinning')), 20_000)
  expect(findMarked(cwd)).toHaveLength(2)
  parent.kill('SIGKILL')
  await vi.waitUntil(() => findMarked(cwd).length === 0, 20_000)
})
