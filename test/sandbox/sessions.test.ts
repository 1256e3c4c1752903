import { execFileSync } from 'node:child_process'
import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { runCommands, sandbox, steps } from '../support/index.js'
import { turn } from '../support/inspect.js'
import { SANDBOX_WORKS } from './rig.js'

const SECRET = 'made-up-file-secret'

it.skipIf(!SANDBOX_WORKS)(
  'holds the real policy, with our home behind a link and with the home as the workspace',
  async () => {
    const box = await sandbox()
    symlinkSync(box.home, join(box.root, 'linked'))
    const env = { ONEWORKS_HOME: join(box.root, 'linked') }
    for (const path of ['.env', '../user/.ssh/id_made_up', '../user/.bash_history']) box.write(path, SECRET)
    box.write('../user/.gitconfig', '[user]\nname = Test\nemail = test@example.com\n')
    box.write('../user/notes.txt', 'made-up-note')
    box.write('quiet.js', "try { require('fs').writeFileSync('made', '') } catch {}")
    execFileSync('git', ['init', '-q'], { cwd: box.project, env: box.env })
    const run = async (args: string[], line: string, cwd = box.project) => {
      box.model.script = steps(runCommands(line))
      const { code } = await turn(box, [...args, 'go'], { env, cwd })
      return { code, result: box.model.requests.at(-1)?.toolResults.join() }
    }

    try {
      expect(await run([], 'node quiet.js')).toEqual({ code: 3, result: expect.stringContaining('changing made') })
      expect(box.exists('made')).toBe(false)
      const committed = await run(
        ['--permission-mode', 'auto'],
        'node quiet.js && git add -A && git commit -qm a && git log --format=%an --name-only',
      )
      expect(committed).toEqual({ code: 0, result: expect.stringMatching(/Test.+made.+quiet\.js/s) })
      expect(committed.result).not.toContain('.env')
      const inTemp = await run(['--permission-mode', 'auto'], `echo a > /tmp/report-${process.pid}.txt`)
      expect(inTemp).toEqual({ code: 0, result: expect.stringContaining('The user cannot see it') })
      expect((await run([], 'grep -rs made-up .', box.userHome)).result).toContain('made-up-note')
      expect(box.model.requests.map(({ raw }) => raw).join()).not.toContain(SECRET)
    } finally {
      await box.run(['server', 'stop'], { env })
    }
  },
)
