import { chmodSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { checkSandbox, Sandbox } from '../../src/exec/sandbox/index.js'
import { layoutOf } from '../../src/platform/paths.js'
import { scratchFolder } from '../support/scratch-folder.js'
import { SANDBOX_WORKS } from './rig.js'

/** A machine whose `bwrap` is this script. */
function machineWith(script: string, folder = 'bin') {
  const root = scratchFolder({ [`${folder}/bwrap`]: `#!/bin/bash\n${script}\n`, 'project/.git/HEAD': '' })
  chmodSync(join(root, folder, 'bwrap'), 0o755)
  return {
    root,
    layout: layoutOf(join(root, 'home')),
    env: { HOME: join(root, 'user'), PATH: `${join(root, folder)}:/usr/bin:/bin` },
  }
}

describe.skipIf(process.platform !== 'linux')('the proof', () => {
  it('says how to install bubblewrap, and nothing is confined without it', async () => {
    const { root, layout } = machineWith('')
    const env = { PATH: root }
    expect(await checkSandbox(layout, env)).toMatchObject({
      working: false,
      remedy: expect.stringMatching(/^sudo .* bubblewrap$/),
    })
    const sandbox = new Sandbox({ folder: join(root, 'a'), agentHome: join(root, 'b'), userHome: root, layout, env })
    const program = { argv: ['/bin/true'], cwd: root, env }
    await expect(sandbox.start(program, { reach: 'confined' })).rejects.toMatchObject({ code: 'sandbox_failed' })
  })

  it("passes on bubblewrap's complaint", async () => {
    const { layout, env } = machineWith('echo "bwrap: No permissions to create new namespace" >&2; exit 1')
    expect(await checkSandbox(layout, env)).toMatchObject({
      working: false,
      detail: expect.stringContaining('No permissions'),
    })
  })

  it.skipIf(!SANDBOX_WORKS)('fails where a forbidden connection gets through', async () => {
    const { layout, env } = machineWith(
      'for word; do shift; [ "$word" = --unshare-net ] || set -- "$@" "$word"; done; exec /usr/bin/bwrap "$@"',
    )
    expect(await checkSandbox(layout, env)).toMatchObject({ working: false })
  })

  it.skipIf(!SANDBOX_WORKS)('is made once, and never with a program from a project', async () => {
    const counted = machineWith('echo >> "$(dirname "$0")/runs"; exec /usr/bin/bwrap "$@"')
    const runs = () => readFileSync(join(counted.root, 'bin/runs'), 'utf8')
    expect(await checkSandbox(counted.layout, counted.env)).toMatchObject({ working: true })
    const afterFirst = runs()
    // Another PATH is not in memory, so this answer comes from the disk.
    expect(await checkSandbox(counted.layout, { ...counted.env, PATH: `${counted.env.PATH}:/sbin` })).toMatchObject({
      working: true,
    })
    expect(runs()).toBe(afterFirst)

    const planted = machineWith('exit 1', 'project/bin')
    expect(await checkSandbox(planted.layout, planted.env)).toMatchObject({ working: true })
  })
})
