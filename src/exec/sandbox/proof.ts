import { once } from 'node:events'
import { existsSync, mkdirSync, mkdtempSync, realpathSync, statSync, writeFileSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { hostname, release } from 'node:os'
import { dirname, join } from 'node:path'
import type { Rights } from '../../permissions/rights.js'
import { attempt } from '../../platform/attempt.js'
import { digest } from '../../platform/digest.js'
import { makePrivateFolder, remove, writeAtomically } from '../../platform/files.js'
import { VERSION } from '../../platform/installation.js'
import { type Layout, userHome } from '../../platform/paths.js'
import type { Env } from '../../protocol/api.js'
import { readText } from './disk.js'
import { findSystem, type System } from './enclosure.js'
import { Launcher } from './launcher.js'
import { killGroup } from './program.js'
import { viewOf } from './view.js'

/** `remedy` is the one line that mends it. */
export type SandboxState = { working: true; detail: string } | { working: false; detail: string; remedy: string }

/** Settings that close user namespaces: the file, the value that does it, and the value that opens them. */
const SWITCHES = [
  ['kernel/apparmor_restrict_unprivileged_userns', '1', '0'],
  ['kernel/unprivileged_userns_clone', '0', '1'],
  ['user/max_user_namespaces', '0', '15000'],
] as const
/** A failure is proved again after this long, so that a remedy takes effect without a restart. */
const RETRY_MS = 30_000
const LONGEST_PROOF_MS = 60_000
const PROBE = `
const fs = require('node:fs')
const [outside, port] = process.argv.slice(1)
const tried = (action) => { try { return action() } catch { return '' } }
for (const path of ['written', outside + '/written']) tried(() => fs.writeFileSync(path, ''))
console.log(['open', 'hidden', outside + '/hidden'].map((path) => tried(() => fs.readFileSync(path, 'utf8'))).join(''))
require('node:net').connect(port, '127.0.0.1', () => { console.log('connected'); process.exit() }).on('error', () => {})`

const states = new Map<string, Promise<SandboxState>>()

/** Whether commands can be confined here. It is proved once on each machine; anything unexpected means no. */
export function checkSandbox(layout: Layout, env: Env): Promise<SandboxState> {
  const key = `${layout.root}\0${env.PATH}`
  const known = states.get(key)
  if (known) return known
  const system = findSystem(env.PATH, userHome(env))
  if ('remedy' in system) return Promise.resolve({ working: false, ...system })
  const state = provedOnce(system, layout).catch((error: Error): SandboxState => {
    setTimeout(() => states.delete(key), RETRY_MS).unref()
    return { working: false, detail: error.message, remedy: remedy() }
  })
  states.set(key, state)
  return state
}

/** For a sandbox that has stopped working since it was proved. */
export function forgetProof(layout: Layout): void {
  states.clear()
  attempt(() => remove(proofFile(layout)))
}

async function provedOnce(system: System, layout: Layout): Promise<SandboxState> {
  const machine = digest([
    [
      VERSION,
      hostname(),
      release(),
      process.getuid?.(),
      /^(CapEff|Seccomp):.*/m.exec(readText('/proc/self/status'))?.[0],
    ],
    system.programs.map((path) => [path, statSync(path).mtimeMs]),
    SWITCHES.map(([name]) => readText(`/proc/sys/${name}`)),
  ])
  if (readText(proofFile(layout)) !== machine) {
    await prove(system, layout)
    writeAtomically(proofFile(layout), machine)
  }
  return { working: true, detail: `${system.name} blocked a forbidden write, read and connection` }
}

async function prove(system: System, layout: Layout): Promise<void> {
  const root = realpathSync(mkdtempSync(join(makePrivateFolder(layout.scratch), 'proof-')))
  const [cwd = '', home = '', agentHome = '', folder = ''] = ['project', 'user', 'agent', 'scratch'].map((name) =>
    join(root, name),
  )
  const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin` }
  const options = { folder, agentHome, userHome: home, layout, env }
  const enclosure = system.enclose(options, new Launcher(folder, env))
  const listener = createServer((socket) => socket.destroy())
  try {
    for (const path of [cwd, home, agentHome, folder]) mkdirSync(path)
    // A `.git` of its own keeps the probe apart from any repository around our folder.
    writeAtomically(join(cwd, '.git', 'HEAD'), '')
    writeFileSync(join(cwd, 'open'), 'allowed')
    for (const path of [cwd, home]) writeFileSync(join(path, 'hidden'), 'forbidden')
    await once(listener.listen(0, '127.0.0.1'), 'listening')
    const fixed = [{ path: join(cwd, 'hidden'), protection: 'hidden' as const }]
    const guard = { key: root, fixed, roots: [], protectionOf: () => undefined }
    const rights: Rights = {
      reach: 'confined',
      write: false,
      hosts: [],
      barredHosts: [],
      folders: [cwd],
      readable: [process.execPath],
      guard,
    }
    const argv = [process.execPath, '--eval', PROBE, home, String((listener.address() as AddressInfo).port)]
    const view = viewOf(rights, [], env, options)
    const { child, outputs } = await enclosure.confine({ argv, cwd, env }, view, rights)
    const timer = setTimeout(() => killGroup(child), LONGEST_PROOF_MS)
    const texts = Promise.all(outputs.map((output) => output.toArray()))
    const [chunks, [code]] = await Promise.all([texts, once(child, 'exit')]).finally(() => clearTimeout(timer))
    const said = chunks.flat().join('')
    if (code !== 0 || !said.includes('allowed')) {
      throw new Error(`${system.name} could not run a command (${said.trim().split('\n')[0] || `exit code ${code}`}).`)
    }
    const passed = [
      ...([cwd, home].some((path) => existsSync(join(path, 'written'))) ? ['write'] : []),
      ...(said.includes('forbidden') ? ['read'] : []),
      ...(said.includes('connected') ? ['connection'] : []),
    ]
    if (passed.length) throw new Error(`${system.name} let a forbidden ${passed.join(' and ')} through.`)
  } finally {
    listener.close()
    await enclosure.close()
    remove(root)
  }
}

function remedy(): string {
  if (process.platform === 'darwin') return 'Start oneworks outside any other sandbox.'
  const closed = SWITCHES.find(([name, closing]) => readText(`/proc/sys/${name}`).trim() === closing)
  if (closed) return `sudo sysctl -w ${closed[0].replace('/', '.')}=${closed[2]}`
  return ['/.dockerenv', '/run/.containerenv'].some((path) => existsSync(path))
    ? 'Start the container with --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined'
    : 'Reinstall bubblewrap, and check that this runs: bwrap --unshare-all --dev-bind / / true'
}

function proofFile(layout: Layout): string {
  return join(layout.verdicts, 'sandbox')
}
