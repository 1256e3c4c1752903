import { randomBytes } from 'node:crypto'
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import type { Oneworks, Session } from '../src/library/index.js'
import type { PromptOptions } from '../src/library/turn.js'
import { layoutOf } from '../src/platform/paths.js'
import type { ModelReply } from '../src/scripted-model/script.js'
import { Store } from '../src/store/store.js'
import { assistant, call, createClineStore, prompt, result, text } from '../test/history/cline-store.js'
import { type Box, oneworks } from './box.js'

export type Run = {
  box: Box
  library: Oneworks
  /** 1 for the usual size, and 10. A step is named for the larger. */
  times: number
  /** Unique in the sandbox, and usable as a folder's or a session's. */
  name: string
  /** Times the way of this run's client. */
  step(name: string, ways: Record<'CLI' | 'library', () => Promise<unknown>>): Promise<void>
}
export type Feature = (run: Run) => Promise<void>

const DONE = 'All done.'
const YOLO = { permissionMode: 'bypassPermissions' } as const
const tool = (name: string, input: unknown): ModelReply => ({ tools: [{ name, input }] })
const lines = (count: number, word: string): string =>
  Array.from({ length: count }, (_, line) => `export const ${word}${line} = compute("${word}", ${line})\n`).join('')

export const FEATURES: Record<string, Feature> = { work, worktree, session, agents, prompts, config, listing }

/** Long output, a large edit, and many changed files. */
async function work(run: Run): Promise<void> {
  const { box, times, name, step } = run
  const session = await run.library.create(YOLO)
  const { id } = session
  await turn(run, session, [])

  const flood = `yes 'A line of a very long build log, of an ordinary length.' | head -c ${5 * times}M; echo last-line`
  await step('A command with 50 MB of output', turnOf(run, session, [tool('run_commands', { commands: [flood] })]))
  check(box.model.requests.at(-1)?.toolResults[0]?.includes('last-line'), 'The end of the output was lost.')
  await turn(run, session, [
    tool('run_commands', { commands: [`sleep 0.1; ${flood}`], background: true }),
    tool('jobs', { action: 'wait', id: '2' }),
  ])
  const jobId = (await session.jobs())[0]?.id ?? ''
  await step("Reading a job's 50 MB", {
    CLI: () => oneworks(box, ['jobs', id, '--logs', jobId]),
    async library() {
      const { next: end } = await session.readJob(jobId)
      for (let from = 0; from < end; ) from = (await session.readJob(jobId, { from })).next
    },
  })

  const path = join(box.project, `${name}.ts`)
  const [before, after] = [lines(1800 * times, 'first'), lines(1800 * times, 'second')]
  box.write(path, before)
  const edit = tool('editor', { path, old_text: before, new_text: after })
  await step('An edit that replaces 18,000 lines', turnOf(run, session, [edit]))
  check(box.read(path) === after, `The edit was not made: ${box.model.requests.at(-1)?.toolResults[0]}`)

  const count = 500 * times
  await step('A command that writes 5,000 files', turnOf(run, session, [writeFiles(name, count)]))
  const expectFiles = (expected: number): void => check(filesIn(box, name) === expected, `Not ${expected} files.`)
  const last = `${name}/${count}.ts`
  await step('diff of 5,000 files', { CLI: () => oneworks(box, ['diff', id], last), library: () => session.diff() })
  await step('undo of 5,000 files', { CLI: () => oneworks(box, ['undo', id]), library: () => session.undo() })
  expectFiles(0)
  await step('redo of 5,000 files', { CLI: () => oneworks(box, ['redo', id]), library: () => session.redo() })
  expectFiles(count)
  await step('rewind of 5,000 files', rewindOf(run, session, await lastTurnId(session)))
  expectFiles(0)
}

async function worktree(run: Run): Promise<void> {
  const { box, library, times, name, step } = run
  const count = 500 * times
  const session = await library.create({ ...YOLO, worktree: true })
  await step('A worktree turn that writes 5,000 files', turnOf(run, session, [writeFiles(name, count)]))
  await step('apply of 5,000 files', {
    CLI: () => oneworks(box, ['apply', session.id]),
    library: () => session.apply(),
  })
  check(filesIn(box, name) === count, 'The files were not applied.')
  await step('rm of that worktree', { CLI: () => oneworks(box, ['rm', session.id]), library: () => session.remove() })
}

/** Half of it is one turn. */
async function session(run: Run): Promise<void> {
  const { box, library, times, name, step } = run
  const round = (index: number): unknown[] => [
    assistant(text('Looking further.'), call(`call_${index}`)),
    result(`call_${index}`, lines(300, `v${index % 10}`), { name: 'run_commands' }),
  ]
  const each = (make: (index: number) => unknown[]): unknown[] =>
    Array.from({ length: 70 * times }, (_, index) => make(index)).flat()
  const turns = each((index) => [prompt(`Step ${index}`), ...round(index), assistant(text('Fine.'))])
  const cline = createClineStore(join(box.root, name), box.project)
  cline.add(name, { messages: [...turns, prompt('Read everything'), ...each(round), assistant(text('Read.'))] })
  cline.db.close()
  await step('Import of a 20 MB session', {
    CLI: () => oneworks(box, ['history', 'import', name, '--source', cline.root]),
    library: () => library.importHistory({ source: cline.root }),
  })
  const { sessions } = await library.listHistory({ source: cline.root })
  const original = await library.resume(sessions[0]?.sessionId ?? '', YOLO)
  await step('show of it', {
    CLI: () => oneworks(box, ['show', original.id, '--json'], 'Read everything'),
    library: () => original.transcript(),
  })
  const turnId = await lastTurnId(original)
  await step('Fork of it, with a turn', {
    CLI: () => oneworks(box, ['-p', 'Go on', '--fork', original.id]),
    library: async () => answered((await library.fork(original.id)).prompt('Go on')),
  })
  await step('rewind of its 10 MB turn', rewindOf(run, original, turnId))
  const kept = await library.resume((await library.list()).find(({ forkOf }) => forkOf === original.id)?.id)
  await step('compact of it', {
    CLI: () => oneworks(box, ['compact', kept.id]),
    library: () => answered(kept.compact()),
  })
  await step('Resume of the other 10 MB', turnOf(run, original, []))
  await step('rm of it', { CLI: () => oneworks(box, ['rm', kept.id]), library: () => kept.remove() })
}

async function agents(run: Run): Promise<void> {
  const { box, library, times, step } = run
  const session = await library.create(YOLO)
  await turn(run, session, [])
  const batches = times === 1 ? [1] : [5, 5]
  const calls = batches.map((length) => tool('spawn_agent', { agents: Array(length).fill({ task: 'Report' }) }))
  await step('A turn with 10 sub-agents', turnOf(run, session, calls))
  check(
    box.model.requests.filter(({ prompt }) => prompt.includes('Report')).length === times,
    'A sub-agent is missing.',
  )
}

/** The most that a prompt can hold. */
async function prompts(run: Run): Promise<void> {
  const { box, library, times, name, step } = run
  const attach = (files: Buffer[], extension: string): Parameters<Run['step']>[1] => {
    const attachments = files.map((data, index) => ({ name: `${name}-${index}.${extension}`, data }))
    for (const file of attachments) box.write(join(box.root, file.name), file.data)
    return turnOf(run, session, [], { attachments })
  }
  const session = await library.create(YOLO)
  const image = (): Buffer => Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex'), randomBytes(600_000)])
  await step('A prompt with 6 MB of images', attach(Array.from({ length: times }, image), 'png'))
  await step('A prompt of a million tokens', attach(Array(times).fill(Buffer.from(lines(7000, 'value'))), 'ts'))
  await step('The turn after those', turnOf(run, session, []))
}

async function config({ box, library, times, name, step }: Run): Promise<void> {
  const each = <T>(count: number, make: (id: string) => T): T[] =>
    Array.from({ length: count * times }, (_, index) => make(`${name}-${index}`.toLowerCase()))
  const folder = join(box.userHome, '.cline')
  const skill = (id: string): string => `---\nname: ${id}\ndescription: About ${id}\n---\n${lines(50, 'step')}`
  each(10, (id) => box.write(join(folder, 'skills', id, 'SKILL.md'), skill(id)))
  each(10, (id) => box.write(join(folder, 'rules', `${id}.md`), 'Keep it short.\n'))
  const mcpServers = Object.fromEntries(each(5, (id) => [id, { command: 'node', args: [`${id}.js`] }]))
  box.write(join(folder, 'data', 'settings', 'cline_mcp_settings.json'), JSON.stringify({ mcpServers }))
  await step('config import of 200 files and 50 servers', {
    CLI: () => oneworks(box, ['config', 'import', 'cline']),
    library: () => library.importConfig('cline'),
  })
  check(box.exists(join(box.home, 'skills', `${name}-0`.toLowerCase())), 'Nothing was imported.')
}

async function listing({ box, library, times, step }: Run): Promise<void> {
  const store = new Store(layoutOf(box.home).database)
  const fields = { cwd: box.project, project: box.project, title: 'Find out why the build fails on Mondays' }
  const stored = store.db.json<number>('SELECT count(*) FROM sessions')
  store.db.transaction(() => Array.from({ length: 1000 * times - stored }, () => store.sessions.create(fields)))
  store.close()
  await step('list of all 10,000 sessions', {
    CLI: () => oneworks(box, ['list', '--json'], 'Mondays'),
    library: async () => check((await library.list()).length === 1000 * times, 'Sessions are missing.'),
  })
}

/** A turn in which the model makes these replies. The CLI finds the attachments in the sandbox's root. */
function turnOf(
  { box }: Run,
  session: Session,
  replies: ModelReply[],
  options: PromptOptions = {},
): Parameters<Run['step']>[1] {
  box.model.script = ({ prompt, step }) => (!prompt.includes('Report') && replies[step]) || { text: DONE }
  const files = (options.attachments ?? []).flatMap(({ name }) => ['--attach', join(box.root, name)])
  return {
    CLI: () => oneworks(box, ['-p', 'Work', '--yolo', '--resume', session.id, ...files], DONE),
    library: () => answered(session.prompt('Work', options)),
  }
}

async function turn(run: Run, session: Session, replies: ModelReply[]): Promise<void> {
  await turnOf(run, session, replies).library()
}

function rewindOf({ box }: Run, session: Session, turnId: string): Parameters<Run['step']>[1] {
  return { CLI: () => oneworks(box, ['rewind', session.id]), library: () => session.rewind(turnId) }
}

async function lastTurnId(session: Session): Promise<string> {
  const last = (await session.transcript()).items.findLast(({ kind }) => kind === 'user')
  return last?.kind === 'user' ? last.turnId : ''
}

async function answered(turn: PromiseLike<{ error: { message: string } | null }>): Promise<void> {
  const { error } = await turn
  check(!error, `The turn failed: ${error?.message}`)
}

function writeFiles(folder: string, count: number): ModelReply {
  const each = `printf 'export const value = %s\\n' $n > ${folder}/$n.ts`
  return tool('run_commands', { commands: [`mkdir ${folder} && for n in $(seq ${count}); do ${each}; done`] })
}

function filesIn(box: Box, folder: string): number {
  return box.exists(folder) ? readdirSync(join(box.project, folder)).length : 0
}

function check(holds: unknown, fault: string): void {
  if (!holds) throw new Error(fault)
}
