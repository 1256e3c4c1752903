import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { dirname, join, resolve } from 'node:path'
import { build } from 'rolldown'
import { describe, onTestFinished } from 'vitest'
import { killMarked, MARKER } from '../../src/platform/marked-processes.js'
import { scratchFolder } from '../support/scratch-folder.js'

const NOBODY = 65534
const works = (uid?: number) =>
  spawnSync('bwrap', ['--unshare-all', '--dev-bind', '/', '/', process.execPath, '-v'], { uid, gid: uid, cwd: '/' })
    .status === 0

export const SANDBOX_WORKS = works()
const USERS = [
  { name: process.getuid?.() === 0 ? 'root' : 'an ordinary user', uid: undefined },
  ...(process.getuid?.() === 0 ? [{ name: 'an ordinary user', uid: NOBODY }] : []),
]

/** Declares the same tests for the current user and, when that is root, for an ordinary one. */
export function forEachUser(declare: (open: (options?: Options) => ReturnType<typeof openRig>) => void) {
  for (const { name, uid } of USERS) {
    const title = works(uid) ? `as ${name}` : `as ${name} (skipped: bubblewrap is missing, or cannot run Node)`
    describe.skipIf(!works(uid))(title, () => declare((options) => openRig(uid, options)))
  }
}

type Options = {
  /** By their path below the scratch folder, which holds `user`, `oneworks` and `my project`. */
  files?: Record<string, string>
  project?: string
  env?: (root: string) => Record<string, string>
}

let driver: Promise<string> | undefined

async function openRig(uid: number | undefined, options: Options = {}) {
  driver ??= build({
    input: 'test/sandbox/driver.ts',
    platform: 'node',
    write: false,
    output: { codeSplitting: false },
  }).then(({ output }) => output[0].code)
  const root = scratchFolder({
    'driver.mjs': await driver,
    'user/.gitconfig': '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n',
    'my project/a.txt': 'one\n',
    ...options.files,
  })
  const project = join(root, options.project ?? 'my project')
  const marker = `sandbox-test-${crypto.randomUUID()}`
  const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`
  const callerEnv = { PATH, LANG: 'C.UTF-8', HOME: join(root, 'user'), ...options.env?.(root), [MARKER]: marker }
  const own = () => uid && execFileSync('chown', ['-Rh', `${uid}:${uid}`, root])
  chmodSync(root, 0o755)
  own()
  const child = spawn(process.execPath, [join(root, 'driver.mjs'), JSON.stringify({ root, project, callerEnv })], {
    ...{ uid, gid: uid, cwd: '/', env: callerEnv },
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  })
  const waiting = new Map()
  child.on('message', ({ id, result, error }) => waiting.get(id)(error ? Promise.reject(new Error(error)) : result))
  const call = (operation: string, input?: unknown) =>
    new Promise((answer) => {
      waiting.set(waiting.size, answer)
      child.send({ id: waiting.size - 1, operation, input })
    })
  onTestFinished(async () => {
    await call('close')
    await killMarked(marker)
  })
  const runAs =
    (as: string) =>
    (line: string, more = {}) =>
      call('run', { line, as, ...more })
  return {
    root,
    project,
    marker,
    call,
    /** Gives what the test has made to the user who runs the commands. */
    own,
    try: runAs('try'),
    write: runAs('write'),
    open: runAs('open'),
    bare: runAs('bare'),
    /** Runs a line as the user, outside any sandbox. */
    outside: (line: string, cwd = project) =>
      execFileSync('bash', ['-ec', line], { uid, gid: uid, cwd, env: callerEnv, encoding: 'utf8' }),
    read: (path: string) => readFileSync(resolve(project, path), 'utf8'),
    exists: (path: string) => existsSync(resolve(project, path)),
    put(path: string, text: string) {
      mkdirSync(dirname(resolve(project, path)), { recursive: true })
      writeFileSync(resolve(project, path), text)
    },
  }
}

/** An HTTP server of the test's own, on a port of `host` or on a unix socket. `requests` are the URLs asked for. */
export async function serve(where: { host: string } | { path: string }) {
  const requests: string[] = []
  const server = createServer((request, response) => {
    requests.push(request.url)
    response.end('served')
  })
  await once(server.listen('path' in where ? { ...where, writableAll: true } : { ...where, port: 0 }), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return { requests, server, port: server.address().port }
}

/** A shell word that runs this JavaScript. */
export const node = (code: string) => `node -e '${code.replaceAll("'", '"')}'`
