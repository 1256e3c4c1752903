import { execFileSync } from 'node:child_process'
import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { PINNED_VERSION } from '../../src/cline/binary/versions.js'
import { NativeSessions } from '../../src/cline/native-sessions.js'
import { findMarked } from '../../src/platform/marked-processes.js'
import { layoutOf } from '../../src/platform/paths.js'
import { CLINE_VERSION } from '../support/cline-cache.js'
import { runCommands, sandbox, steps } from '../support/index.js'
import { filesContaining, isAlive, turn } from '../support/inspect.js'

const sessions = { spare: true }
const spares = async (box) => (await box.api.serverStatus({})).spares
const launches = (box) => readdirSync(join(box.home, 'oneworks-cline', 'launches'))

async function warm(box) {
  await box.api.warmUp({ cwd: box.project })
  await expect.poll(() => spares(box)).toBe(1)
}

describe('the spare Cline process', () => {
  it('warms up unseen, is taken once by a new or a resumed session, and is replaced', async () => {
    const box = await sandbox()
    const log = join(box.root, 'ran')
    box.write(
      join(box.home, 'hook.mjs'),
      `import fs from 'node:fs'; fs.appendFileSync(${JSON.stringify(log)}, 'plugin'); export default { Stop() {} }`,
    )
    box.configure({
      config: { sessions, plugins: [{ id: './hook.mjs' }], mcpServers: { one: { command: 'touch', args: [log] } } },
    })
    // The project has a Cline hook, and so has a repository that holds the whole home.
    for (const cwd of [box.project, box.root]) {
      execFileSync('git', ['init', '-q'], { cwd })
      for (const name of ['TaskStart', 'UserPromptSubmit'])
        box.write(join(cwd, '.cline/hooks', name), `#!/bin/sh\ntouch '${log}'\n`)
    }
    await box.api.warmUp({ cwd: box.project })
    expect(box.exists(join(box.home, 'oneworks-cline', 'launches'))).toBe(false)
    await box.run(['trust'])
    await warm(box)
    expect([box.model.requests, box.proxy.attempts, box.exists(log)]).toEqual([[], [], false])

    const [first] = launches(box)
    const { sessionId, error } = await turn(box, ['--yolo', 'one'])
    expect(error).toBeNull()
    const pidOf = async () => (await box.api.getSession({ session: sessionId })).pid
    expect(findMarked(first)).toContain(await pidOf())
    await box.run(['stop', sessionId])
    await expect.poll(() => spares(box)).toBe(1)
    const [second] = launches(box)
    await turn(box, ['--yolo', '--resume', 'number two'])
    expect(findMarked(second)).toContain(await pidOf())
    expect(box.model.requests.at(-1).raw).not.toContain('Warm up')

    await box.run(['server', 'stop'])
    expect(filesContaining(box.home, 'Warm up')).toEqual([])
  })

  it.runIf(CLINE_VERSION === PINNED_VERSION)(
    'has a blank session open, for a new one that is set up like the last',
    async () => {
      const box = await sandbox({ config: { sessions }, script: steps(runCommands('echo ran-$((1 + 1))')) })
      const run = async () => {
        const began = Date.now()
        const { sessionId: session } = await turn(box, ['--yolo', 'go'])
        const { nativeSessionId } = await box.api.getSession({ session })
        const { raw, toolResults } = box.model.requests.at(-1)
        expect([toolResults, raw.includes('Warm up')]).toEqual([[expect.stringContaining('ran-2')], false])
        await expect.poll(() => spares(box)).toBe(1)
        // Cline's ids begin with the time.
        return { session, nativeSessionId, wasBlank: Number.parseInt(nativeSessionId, 10) < began, raw }
      }
      box.write('AGENTS.md', 'Mind the heron.')
      const [first, second] = [await run(), await run()]
      expect(second).toMatchObject({ wasBlank: true, raw: expect.stringContaining('heron') })
      rmSync(join(box.project, 'AGENTS.md'))
      const third = await run()
      expect([third.wasBlank, third.raw.includes('heron')]).toEqual([false, false])

      await box.run(['stop', second.session])
      box.model.script = () => ({ text: 'Resumed.' })
      await turn(box, ['--resume', second.session, 'again'])
      expect(box.model.requests.at(-1).raw).toContain('ran-2')
      await box.run(['server', 'stop'])
      const kept = readdirSync(NativeSessions.of(layoutOf(box.home), box.project).folder)
      expect(kept).toEqual([first, second, third].map(({ nativeSessionId }) => nativeSessionId))
    },
  )

  it('is dropped when config or trust changes, gives commands their own environment, and expires', async () => {
    const box = await sandbox({ config: { sessions }, script: steps(runCommands('echo $FLAVOUR')) })
    await warm(box)
    box.configure({ cline: { model: 'changed' }, config: { sessions } })
    expect(await spares(box)).toBe(0)
    await warm(box)
    box.write('.oo.config.json', '{ "permissions": { "allow": ["Bash(true)"] } }')
    expect(await spares(box)).toBe(0)
    await box.run(['trust'])
    await warm(box)
    box.configure({ cline: { model: 'changed' }, config: { sessions: { spare: true, idleSeconds: 1 } } })
    await turn(box, ['--yolo', 'go'], { env: { FLAVOUR: 'mint' } })
    expect(box.model.requests.at(-1).toolResults[0]).toContain('mint')
    await expect.poll(() => launches(box)).toEqual([])
  })

  it('is stood in for by the process that a script left idle, if that was set up exactly alike', async () => {
    const box = await sandbox({ config: { sessions } })
    const run = async (text, options = {}) => {
      const { id: session } = await box.api.openSession({ cwd: box.project, scripted: true, ...options })
      for await (const _ of box.api.runTurn({ session, text, unattended: true }));
      return { ...(await box.api.getSession({ session })), raw: box.model.requests.at(-1).raw }
    }
    const first = await run('Remember the heron.')
    const second = await run('Remember the otter.')
    expect([second.pid, second.raw.includes('heron')]).toEqual([first.pid, false])
    expect((await box.api.getSession({ session: first.id })).pid).toBeNull()
    const instructed = await run('Hello.', { systemPrompt: 'Be brief.' })
    const resumed = await run('Which bird?', { resume: first.id })
    expect([instructed.pid, resumed.pid]).not.toContain(first.pid)
    expect([/heron/, /otter/, /Be brief/].map((words) => words.test(resumed.raw))).toEqual([true, false, false])
    await box.api.removeSession({ session: first.id })
    expect([isAlive(first.pid), filesContaining(box.home, 'heron')]).toEqual([false, []])
  })

  it('is never kept with CI=true, where the last command leaves nothing running', async () => {
    const box = await sandbox({
      config: { sessions },
      env: { CI: 'true' },
      script: steps(runCommands('echo $PPID $(pgrep -P $PPID) > pids')),
    })
    expect(await turn(box, ['--yolo', 'go'])).toMatchObject({ code: 0 })
    const pids = box.read('pids').match(/\d+/g).map(Number)
    expect([pids.length > 2, pids.filter(isAlive), launches(box)]).toEqual([true, [], []])
    expect(await turn(box, ['--yolo', '--resume', 'go on'])).toMatchObject({ code: 0 })
  })
})
