import { spawn } from 'node:child_process'
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { connectApi } from '../../src/client/connection.js'
import { writeAtomically } from '../../src/platform/files.js'
import { startScriptedModel } from '../../src/scripted-model/model.js'
import { startRefusingProxy } from '../../src/scripted-model/refusing-proxy.js'
import type { Script } from '../../src/scripted-model/script.js'
import { BIN, CACHED_BINARIES, CACHED_BYTECODE, CACHED_PROOF, CLINE_VERSION } from './cline-cache.js'

export const KEY = 'sk-made-up-0123456789abcdef'

type Options = {
  /** In place of a new scratch folder. */
  root?: string
  script?: Script
  /** Merged into `adapters.cline` of the global config. */
  cline?: object
  /** Merged into the top level of the global config. */
  config?: object
  env?: Record<string, string | undefined>
}
type RunOptions = { input?: string; env?: Record<string, string | undefined>; cwd?: string }

/**
 * A scratch home and project, a scripted model, a made-up key, and a proxy that refuses every outside connection.
 * Tests use `sandbox()` from ./index.js, which also closes it; benchmarks call this and `close()`.
 */
export async function createSandbox(options: Options = {}) {
  const root = options.root ?? realpathSync(mkdtempSync(join(tmpdir(), 'ow-')))
  const [userHome, home, project] = ['user', 'oneworks', 'my project'].map((name) => join(root, name))
  for (const folder of [userHome, join(project, '.oo')]) mkdirSync(folder, { recursive: true })
  mkdirSync(join(home, 'oneworks-cline'), { recursive: true, mode: 0o700 })
  symlinkSync(CACHED_BINARIES, join(home, 'oneworks-cline', 'cli'))
  mkdirSync(CACHED_BYTECODE, { recursive: true })
  symlinkSync(CACHED_BYTECODE, join(home, 'oneworks-cline', 'compiled'))
  const proof = join(home, 'oneworks-cline', 'verdicts', 'sandbox')
  if (existsSync(CACHED_PROOF)) writeAtomically(proof, readFileSync(CACHED_PROOF))
  const model = await startScriptedModel(options.script ?? (() => ({ text: 'Hello from the model.' })))
  const proxy = await startRefusingProxy()
  const env = {
    PATH: process.env.PATH,
    LANG: 'C.UTF-8',
    HOME: userHome,
    ONEWORKS_HOME: home,
    OPENAI_API_KEY: KEY,
    ...proxy.env,
    ...options.env,
  }

  /** Paths are relative to the project. */
  const write = (path: string, contents: string | Buffer) => {
    mkdirSync(dirname(resolve(project, path)), { recursive: true })
    writeFileSync(resolve(project, path), contents)
  }
  /** Rewrites the global config. Spare processes are off unless `config.sessions` turns them on. */
  const configure = ({ cline, config }: Options) => {
    const adapter = {
      cli: { version: CLINE_VERSION },
      provider: 'openai-compatible',
      credentialEnv: ['OPENAI_API_KEY'],
      baseUrl: model.baseUrl,
      model: 'vendor/test-model',
      ...cline,
    }
    const contents = { adapters: { cline: adapter }, ...config, sessions: { spare: false, ...config?.sessions } }
    write(join(home, '.oo.config.json'), JSON.stringify(contents, null, 2))
  }
  configure(options)

  /** Starts `oneworks` with stdin left open. `output` grows while it runs. */
  const start = (args: string[], run: RunOptions = {}) => {
    const child = spawn(process.execPath, [BIN, ...args], { cwd: run.cwd ?? project, env: { ...env, ...run.env } })
    const output = { stdout: '', stderr: '' }
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text
      })
    }
    child.stdin.on('error', () => {})
    const done = new Promise<{ code: number | null; stdout: string; stderr: string }>((settle) => {
      child.on('close', (code) => settle({ code, ...output }))
    })
    return { child, output, done }
  }
  const run = (args: string[], options: RunOptions = {}) => {
    const { child, done } = start(args, options)
    child.stdin.end(options.input)
    return done
  }

  return {
    root,
    userHome,
    home,
    project,
    env,
    model,
    proxy,
    write,
    configure,
    start,
    run,
    /** Talks to this sandbox's server, starting it if need be. */
    api: connectApi(env),
    read: (path: string) => readFileSync(resolve(project, path), 'utf8'),
    exists: (path: string) => existsSync(resolve(project, path)),
    /** Runs a command and parses its stdout. */
    async json(args: string[], options?: RunOptions) {
      const { stdout, stderr } = await run(args, options)
      if (!stdout) throw new Error(`oneworks ${args.join(' ')} printed nothing: ${stderr}`)
      return JSON.parse(stdout)
    },
    async close() {
      await run(['server', 'stop'], { cwd: root })
      await Promise.all([model.close(), proxy.close()])
      if (existsSync(proof)) writeAtomically(CACHED_PROOF, readFileSync(proof))
      rmSync(root, { recursive: true, force: true, maxRetries: 3 })
    },
  }
}
