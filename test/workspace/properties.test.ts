import * as fs from 'node:fs'
import { dirname, join } from 'node:path'
import fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { manyFiles, numbered, project, tick } from './project.js'

// A kill is a pause that never ends: the code that made it runs no further, and none of its clean-up runs.
const fuse = vi.hoisted(() => ({ pauses: Infinity, blow: (_resume: () => void) => {} }))
vi.mock('../../src/workspace/pace.js', async (original) => {
  const pace = await original<typeof import('../../src/workspace/pace.js')>()
  const pause = () => (fuse.pauses-- > 0 ? Promise.resolve() : new Promise<void>((resume) => fuse.blow(resume)))
  return { ...pace, due: () => fuse.pauses !== Infinity, pause }
})

const PATHS = ['a', 'b c', 'dir', 'dir/a', 'dir/deep/名\n"', 'nested/n', 'many/1/1.txt', 'link', 'x.log', 'new/er/file']
const act = fc.record({
  kind: fc.constantFrom('line', 'line', 'line', 'write', 'remove', 'chmod', 'link', 'move', 'ignore'),
  path: fc.constantFrom(...PATHS),
  n: fc.nat(29),
})
type Act = typeof act extends fc.Arbitrary<infer Value> ? Value : never
const kill = fc.option(fc.nat(40), { freq: 2 })
const step = fc.oneof(
  fc.record({ by: fc.constant('edit' as const), act, killed: fc.boolean() }),
  fc.record({ by: fc.constant('command' as const), acts: fc.array(act, { maxLength: 4 }), killed: fc.boolean() }),
  fc.record({ by: fc.constant('person' as const), act }),
  fc.record({ by: fc.constant('undo' as const), force: fc.boolean(), kill }),
  fc.record({ by: fc.constant('redo' as const), kill }),
)
type Step = typeof step extends fc.Arbitrary<infer Value> ? Value : never

function world(borrowed: boolean) {
  const text = numbered(30)
  const p = project({ a: text, 'b c': text, 'dir/a': text, '.gitignore': '*.log\n', ...manyFiles(borrowed ? 301 : 2) })
  p.sh('ln -s a link; mkdir nested; cd nested; echo n > n; git init -q; git add n; git commit -qm n; chmod 600 ../a')
  let [count, folder] = [0, p.folder]
  const isFile = (path: string) => fs.lstatSync(path, { throwIfNoEntry: false })?.isFile()

  /** Each text is written once in a run, so it can be looked for. What the tree's shape does not allow is skipped. */
  const perform = (who: string, { kind, path, n }: Act) => {
    const [file, mark] = [p.at(path), `${who}-${count++}.\n`]
    try {
      if (kind !== 'remove') fs.mkdirSync(dirname(file), { recursive: true })
      if (kind === 'line' && isFile(file))
        fs.writeFileSync(
          file,
          p
            .read(path)
            .split(/(?<=\n)/)
            .toSpliced(n, 0, mark)
            .join(''),
        )
      else if (kind === 'chmod') isFile(file) && fs.chmodSync(file, n % 2 ? 0o755 : 0o640)
      else if (kind === 'move') fs.renameSync(file, p.at(`moved-${count}`))
      else if (kind === 'ignore') fs.writeFileSync(p.at('.gitignore'), `*.log\n${n % 2 ? 'unrelated' : ''}\n`)
      else {
        fs.rmSync(file, { recursive: true, force: true })
        if (kind === 'link') fs.symlinkSync('nowhere', file)
        else if (kind !== 'remove') fs.writeFileSync(file, mark)
      }
    } catch {}
  }
  /** The next server finds the folder as it is at this moment. */
  const restart = () => {
    const copy = join(p.base, `checkpoints-${count++}`)
    if (fs.existsSync(folder)) fs.cpSync(folder, copy, { recursive: true })
    fs.mkdirSync(copy, { recursive: true })
    fs.writeFileSync(join(copy, 'alive'), '')
    folder = copy
    p.checkpoints = p.open(copy)
  }
  const agent = async (turn: number, step: Extract<Step, { killed: boolean }>) => {
    const acts = step.by === 'edit' ? [{ ...step.act, kind: 'line' as const }] : step.acts
    if (step.by === 'edit' && step.act.path === 'dir') return
    await p.checkpoints.around(turn, step.by === 'edit' ? { files: [p.at(step.act.path)] } : 'tree', async () => {
      for (const one of acts) if (step.by === 'edit' || one.path !== 'x.log') perform('agent', one)
      if (step.killed) restart()
    })
    if (step.killed) await tick(45)
  }
  const attempt = async (work: () => Promise<unknown>, kill: number | null = null) => {
    await p.checkpoints.diff({})
    const killed = new Promise((resolve) =>
      Object.assign(fuse, { pauses: kill ?? Infinity, blow: () => resolve('killed') }),
    )
    const done = work().then(
      () => 'done',
      (error) => error.code,
    )
    const outcome = await Promise.race([killed, done])
    fuse.pauses = Infinity
    if (outcome === 'killed') restart()
    expect(['done', 'killed', 'clash', 'nothing_to_undo', 'nothing_to_redo']).toContain(outcome)
    return outcome
  }
  const marks = () =>
    new Set(
      Object.values(p.snapshot())
        .join()
        .match(/person-\d+\./g),
    )
  return { p, perform, agent, attempt, marks }
}

const runs = { seed: Number(process.env.SEED ?? 17), numRuns: Number(process.env.RUNS ?? 10) }
const steps = fc.array(step, { minLength: 6, maxLength: 16 })

test('with nobody else at work, each undo and redo gives an earlier tree exactly, whatever is killed', async () => {
  const property = fc.asyncProperty(fc.boolean(), steps, async (borrowed, steps) => {
    const { p, agent, attempt } = world(borrowed)
    const first = p.snapshot()
    for (const [n, step] of steps.entries()) {
      if (step.by !== 'edit' && step.by !== 'command') continue
      const before = p.snapshot()
      await agent(n + 1, step)
      const after = p.snapshot()
      const kill = steps.slice(n).flatMap((later) => ('kill' in later ? [later.kill] : []))[0]
      const undo = () => p.checkpoints.undo({ since: n + 1 })
      if ((await attempt(undo, kill)) === 'killed') await attempt(undo)
      expect(p.snapshot()).toEqual(before)
      const redo = () => p.checkpoints.redo()
      if ((await attempt(redo, kill)) === 'killed') await attempt(redo)
      expect(p.snapshot()).toEqual(after)
    }
    await p.checkpoints.undo({ since: 1 })
    expect(p.snapshot()).toEqual(first)
  })
  await fc.assert(property, runs)
})

test("no undo or redo loses a byte of the person's, and a clash changes nothing", async () => {
  const property = fc.asyncProperty(fc.boolean(), steps, async (borrowed, steps) => {
    const { p, perform, agent, attempt, marks } = world(borrowed)
    /** What the agent itself overwrote, moved or deleted comes and goes with its undo and redo. */
    const touched = new Set<string>()
    for (const [n, step] of steps.entries()) {
      const [before, had] = [p.snapshot(), marks()]
      if (step.by === 'person') perform('person', step.act)
      else if (step.by === 'edit' || step.by === 'command') {
        await agent(n + 1, step)
        const after = p.snapshot()
        for (const [path, text] of Object.entries(before)) {
          for (const mark of text.match(/person-\d+\./g) ?? []) if (!after[path]?.includes(mark)) touched.add(mark)
        }
      } else {
        const force = step.by === 'undo' && step.force
        const work = () => (step.by === 'undo' ? p.checkpoints.undo({ force }) : p.checkpoints.redo())
        const outcome = await attempt(work, force ? null : step.kill)
        if (outcome === 'killed') await attempt(work)
        else if (outcome !== 'done') expect(p.snapshot()).toEqual(before)
        else if (force) {
          await p.checkpoints.redo()
          expect(p.snapshot()).toEqual(before)
        }
        const has = marks()
        expect([...had].filter((mark) => !has.has(mark) && !touched.has(mark))).toEqual([])
      }
    }
  })
  await fc.assert(property, runs)
})

test('a file that the person saves at any moment of an undo keeps their text, and a clash changes nothing else', async () => {
  const outcomes = new Set<string>()
  for (let moment = 0; !outcomes.has('too late'); moment++) {
    const p = project({ a: 'a', 'dir/b': 'b', m: 'm', z: 'z' }, { git: false })
    await p.command(1, 'rm -r dir; echo 1 > a; echo 1 > m; echo 1 > z; touch new')
    const { m: _, ...others } = p.snapshot()
    const blow = (resume: () => void) => {
      fuse.pauses = Infinity
      p.write('m', 'person')
      resume()
    }
    Object.assign(fuse, { pauses: moment, blow })
    const outcome = await p.checkpoints.undo({}).then(
      () => 'done',
      (error) => error.message,
    )
    outcomes.add(fuse.pauses === Infinity ? outcome : 'too late')
    if (fuse.pauses === Infinity) expect(p.read('m')).toBe('person')
    fuse.pauses = Infinity
    if (outcome === 'done') continue
    expect(p.snapshot()).toEqual({ ...others, m: expect.stringContaining('person') })
    await expect(p.checkpoints.redo()).rejects.toMatchObject({ code: 'nothing_to_redo' })
  }
  expect(outcomes).toContain('Nothing was changed, because m is being written to.')
})
