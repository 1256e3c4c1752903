// What the sandbox adds to a command, beside `codex sandbox` and sandbox-runtime.
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { scrub } from '../src/exec/environment.js'
import { checkSandbox, Sandbox } from '../src/exec/sandbox/index.js'
import { commandEnvironment } from '../src/exec/toolchains.js'
import { decide } from '../src/permissions/index.js'
import { layoutOf } from '../src/platform/paths.js'
import type { PermissionMode } from '../src/protocol/modes.js'
import { type Box, withBox } from './box.js'
import { type Bench, command, type Sample, timed } from './harness.js'

const [CODEX, RUNTIME] = ['0.177.4', '0.0.78']
const FOLDER = resolve('.cache', `sandboxes-${CODEX}-${RUNTIME}`)
const MODULES = join(FOLDER, 'node_modules')
const LINE = 'cat notes.txt'
const NOTES = 'The notes were read.'
const FILES_IN_A_FOLDER = 20
/** Stands for the model's thinking. In it each side cleans up, and ours builds its next sandbox. */
const SETTLE_MS = 100

export default async function (bench: Bench): Promise<void> {
  if (!existsSync(join(MODULES, '.bin', 'codex'))) {
    const flags = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error']
    const packages = [`@openai/codex@${CODEX}`, `@anthropic-ai/sandbox-runtime@${RUNTIME}`]
    execFileSync('npm', ['install', '--prefix', FOLDER, ...flags, ...packages], { stdio: ['ignore', 2, 2] })
  }
  for (const files of [100, 100_000]) await withBox({}, (box) => compare(bench, box, files))
}

async function compare(bench: Bench, box: Box, files: number): Promise<void> {
  fill(box, files)
  const run = async (argv: string[]) => (await command(argv, { cwd: box.project, env: box.env, expect: NOTES })).ms
  const [asking, auto] = [await ourSandbox(box, 'default'), await ourSandbox(box, 'auto')]
  const runtime = await sandboxRuntime(box, run)
  try {
    const first = await asking.sample()
    const sides: Record<string, Sample> = {
      bare: () => run(['bash', '-c', LINE]),
      default: asking.sample,
      auto: auto.sample,
      'codex sandbox': () =>
        run([codex(), 'sandbox', '-c', 'sandbox_mode="workspace-write"', '--', 'bash', '-c', LINE]),
      'sandbox-runtime': runtime.sample,
    }
    for (const [name, sample] of Object.entries(sides)) {
      await sample()
      sides[name] = () => sleep(SETTLE_MS).then(sample)
    }
    const medians = await bench.medians(sides)
    const added = (side: string): number => medians[side] - medians.bare
    const size = `${files.toLocaleString('en-US')} files`
    for (const mode of ['default', 'auto']) {
      for (const name of ['codex sandbox', 'sandbox-runtime']) {
        const [baseline, target] = [{ name, value: added(name) }, { atMostTimes: 0.5 }]
        bench.record({ name: `Sandbox adds to a command in ${mode}, ${size}`, value: added(mode), baseline, target })
      }
    }
    const unpaused = async (sample: Sample) => (await bench.medians({ sample })).sample - medians.bare
    bench.record({
      name: `Sandbox adds with no pause between commands, ${size}`,
      value: await unpaused(asking.sample),
      baseline: { name: 'sandbox-runtime', value: await unpaused(runtime.sample) },
    })
    bench.record({ name: `First sandboxed command with no warm-up, ${size}`, value: first })
  } finally {
    await Promise.all([asking.close(), auto.close(), runtime.close()])
  }
}

function fill(box: Box, files: number): void {
  box.write('notes.txt', NOTES)
  box.write('.env', 'TOKEN=made-up')
  box.write('.gitignore', '.env\n')
  for (let index = 0; index < files / FILES_IN_A_FOLDER; index++) {
    const folder = join(box.project, 'packages', `p${index % 100}`, `m${index}`)
    mkdirSync(folder, { recursive: true })
    for (let file = 0; file < FILES_IN_A_FOLDER; file++) writeFileSync(join(folder, `f${file}.js`), '')
  }
  execFileSync('sh', ['-c', 'git init -q && git add -A'], { cwd: box.project, env: box.env })
}

/** With the rights that the policy really gives, from the start of a command to the verdict on what it tried. */
async function ourSandbox(box: Box, mode: PermissionMode) {
  const { project: cwd, userHome } = box
  const layout = layoutOf(box.home)
  const state = await checkSandbox(layout, box.env)
  if (!state.working) throw new Error(`${state.detail} ${state.remedy}`)
  const [folder, agentHome] = [join(layout.launches, mode), join(layout.homes, mode)]
  const scrubbed = scrub(box.env, [], [])
  const env = (await commandEnvironment({ scrubbed, callerEnv: box.env, cwd, folder, agentHome }))('confined')
  const sandbox = new Sandbox({ folder, agentHome, userHome, layout, env: scrubbed.env })
  const call = { callId: '1', name: 'run_commands', kind: 'execute' as const, subjects: [LINE], input: {} }
  const places = { cwd, project: cwd, addDirs: [], userHome, agentHome, oneworksHome: box.home, pluginFiles: [] }
  return {
    async sample(): Promise<number> {
      const rules = { allow: [], ask: [], deny: [] }
      const { rights } = await decide(call, { ...places, mode, rules, sandbox: true, madeBySession: () => false })
      if (rights?.reach !== 'confined') throw new Error(`The command was not confined in ${mode}.`)
      return timed(async () => {
        const { child, outputs, blocked } = await sandbox.start({ argv: ['bash', '-c', LINE], cwd, env }, rights)
        const [chunks, [code]] = await Promise.all([outputs[0]?.toArray(), once(child, 'exit')])
        const output = chunks?.join('') ?? ''
        if (output !== NOTES || (await blocked(code, output))) throw new Error(`The command exited ${code}: ${output}`)
      })
    },
    close: () => sandbox.close(),
  }
}

/** The native program, without the Node launcher that npm puts in front of it. */
function codex(): string {
  const vendor = join(MODULES, '@openai', `codex-${process.platform}-${process.arch}`, 'vendor')
  return join(vendor, readdirSync(vendor)[0] ?? '', 'bin', 'codex')
}

/** As a library with its proxies already running, which is how a host uses it. It needs socat and ripgrep. */
async function sandboxRuntime(box: Box, run: (argv: string[]) => Promise<number>) {
  const entry = pathToFileURL(join(MODULES, '@anthropic-ai', 'sandbox-runtime', 'dist', 'index.js'))
  const { SandboxManager } = await import(entry.href)
  const home = process.cwd()
  // It takes the working folder for the workspace.
  process.chdir(box.project)
  await SandboxManager.initialize({
    network: { allowedDomains: [], deniedDomains: [] },
    filesystem: { denyRead: [join(box.project, '.env')], allowWrite: [box.project], denyWrite: [] },
  })
  return {
    sample: () =>
      timed(async () => {
        await run(['sh', '-c', await SandboxManager.wrapWithSandbox(LINE)])
        SandboxManager.cleanupAfterCommand()
      }),
    async close() {
      await SandboxManager.reset()
      process.chdir(home)
    },
  }
}
