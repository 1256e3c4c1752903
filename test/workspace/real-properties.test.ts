import { execFileSync } from 'node:child_process'
import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { callTool, runCommands, sandbox, steps } from '../support/index.js'
import { isAlive, statusOf } from '../support/inspect.js'
import { numbered, snapshot, tick } from './project.js'

const FILES = ['a.txt', 'dir/b 名.txt', 'nested/n.txt']
const COMMANDS = [
  'mkdir -p new/deep; echo $RANDOM > new/deep/file; mkdir -p hollow',
  'rm -rf new link; ln -s dir link; chmod 700 a.txt',
  'head -c 5000 /dev/urandom > data.bin; echo "# $RANDOM" >> .gitignore',
  'rm -f data.bin link; mkdir -p link; echo agent >> nested/n.txt',
]
const round = fc.record({
  file: fc.constantFrom(...FILES),
  line: fc.integer({ min: 2, max: 20 }),
  command: fc.constantFrom(...COMMANDS),
  /** Where the person writes after the turn, counted from the agent's line. Next to it is a clash. */
  person: fc.option(fc.constantFrom(1, 8), { freq: 3 }),
})

test("turns of real Cline, the person's edits, undo, redo and kills lose nothing", async () => {
  const box = await sandbox()
  for (const file of FILES) box.write(file, numbered(30))
  const commit = 'git init -q; git add -A; git -c user.name=Test -c user.email=test@example.com commit -qm first'
  execFileSync('bash', ['-ec', `(cd nested; ${commit}); ln -s a.txt link; ${commit}; echo x >> a.txt`], {
    cwd: box.project,
    env: box.env,
    stdio: 'pipe',
  })
  const { id: session } = await box.api.openSession({ cwd: box.project })
  const tree = () => snapshot(box.project, { git: true })
  const [begun, alive] = [
    join(box.root, 'begun'),
    join(box.home, 'oneworks-cline/sessions', session, 'checkpoints/alive'),
  ]
  const timeOf = (path: string) => (existsSync(path) ? statSync(path).mtimeMs : 0)
  const marks: string[] = []

  const rounds = fc.sample(round, { seed: Number(process.env.SEED ?? 17), numRuns: Number(process.env.RUNS ?? 8) })
  for (const [n, { file, line, command, person }] of rounds.entries()) {
    const victim = n % 8 === 2 ? 'server' : n % 8 === 5 ? 'cline' : undefined
    const [before, startedAt] = [tree(), Date.now()]
    box.model.script = steps(
      callTool('editor', { path: file, insert_line: line, new_text: `agent ${n}` }),
      runCommands(victim ? `${command}; touch "${begun}"; sleep 600` : command),
    )
    const done = box.run(['-p', '--yolo', '--resume', session, `Round ${n}.`])
    if (victim) {
      await expect.poll(() => timeOf(begun) > startedAt && timeOf(alive) > timeOf(begun)).toBe(true)
      const { pid } = await (victim === 'server' ? box.api.serverStatus({}) : box.api.getSession({ session }))
      process.kill(pid, 'SIGKILL')
      await expect.poll(() => isAlive(pid)).toBe(false)
      await tick(100)
    }
    await done
    await expect.poll(() => statusOf(box, session)).toMatch(/idle|dormant/)
    expect(box.read(file)).toContain(`agent ${n}\n`)
    if (person) {
      marks.push(`person ${n}\n`)
      box.write(
        file,
        box
          .read(file)
          .split(/(?<=\n)/)
          .toSpliced(line - 1 + person, 0, `person ${n}\n`)
          .join(''),
      )
    }
    const after = tree()

    if (person === 1) {
      await expect(box.api.undo({ session })).rejects.toMatchObject({ code: 'clash' })
      expect(tree()).toEqual(after)
    }
    await box.api.undo({ session, force: person === 1 })
    if (person === 8) expect(box.read(file)).toContain(`person ${n}\n`)
    const undone = Object.entries(tree()).map(([path, text]) => [path, text.replace(`person ${n}\n`, '')])
    expect(Object.fromEntries(undone)).toEqual(before)
    await box.api.redo({ session })
    expect(tree()).toEqual(after)
  }
  expect(marks.filter((mark) => !FILES.some((file) => box.read(file).includes(mark)))).toEqual([])
})
