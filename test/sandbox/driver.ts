// Holds one Sandbox in a process of its own, so that a test run by root can also try it as an ordinary user.
import { once } from 'node:events'
import { basename, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { scrub } from '../../src/exec/environment.js'
import { checkSandbox, noteOwnWrite, Sandbox } from '../../src/exec/sandbox/index.js'
import { commandEnvironment } from '../../src/exec/toolchains.js'
import { layoutOf } from '../../src/platform/paths.js'

const { root, project, callerEnv } = JSON.parse(process.argv[2])
const layout = layoutOf(join(root, 'oneworks'))
const [folder, agentHome] = [join(layout.launches, 'live'), join(layout.homes, 'session')]
const sandbox = new Sandbox({ folder, agentHome, userHome: callerEnv.HOME, layout, env: callerEnv })

/** Hides `.env`, `*.pem`, `vault` and `conf/prod/keys.yml`, and keeps `.oo`, `*.lock` and the config read-only. */
const guard = {
  key: 'test',
  roots: [project],
  fixed: [
    { path: layout.home, protection: 'hidden' },
    { path: join(project, '.oo.config.json'), protection: 'read-only' },
  ],
  protectionOf(path: string) {
    if (/^(\.env|vault|.*\.pem)$/.test(basename(path)) || path.endsWith('/conf/prod/keys.yml')) return 'hidden'
    if (/^(\.oo|yarn\.lock)$/.test(basename(path))) return 'read-only'
    return basename(path) === 'node_modules' ? 'skip' : undefined
  },
}

const operations = {
  check: () => checkSandbox(layout, callerEnv),
  close: () => sandbox.close(),
  noteOwnWrite,
  async run({ line, as, hosts = [], barredHosts = [], folders = [], background }) {
    const scrubbed = scrub(callerEnv, [], [])
    const environment = await commandEnvironment({ scrubbed, callerEnv, cwd: project, folder, agentHome })
    const reach = as === 'try' || as === 'write' ? 'confined' : 'open'
    const shared = { folders: [project, ...folders], readable: [], guard }
    const rights = { ...shared, reach, write: as === 'write', hosts, barredHosts }
    const program = { argv: ['bash', '-c', line], cwd: project, env: environment(reach), background }
    const { child, outputs, blocked } = await sandbox.start(program, as === 'bare' ? null : rights)
    let output = ''
    for (const stream of outputs) {
      stream.on('data', (text) => {
        output += text
      })
    }
    if (background) return { pid: child.pid }
    const closed = Promise.all(outputs.map((stream) => once(stream, 'close')))
    const [code] = await once(child, 'exit')
    // What it left running keeps the pipes open.
    await Promise.race([closed, sleep(1000)])
    return { code, output, blocked: await blocked(code, output), pid: child.pid }
  },
}

process.on('message', async ({ id, operation, input }) => {
  try {
    process.send({ id, result: await operations[operation](input) })
  } catch (error) {
    process.send({ id, error: error.stack })
  }
})
process.on('disconnect', () => process.exit())
