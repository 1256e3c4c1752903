import { existsSync, lstatSync, mkdirSync, readdirSync, unlinkSync } from 'node:fs'
import { hostname } from 'node:os'
import { basename, dirname, join, relative } from 'node:path'
import { attempt } from '../../platform/attempt.js'
import { ancestors, readText, realPath, withinAny } from './disk.js'
import { TOOL_FOLDERS } from './installed.js'
import { barrier, hidingMounts, type Mount, readMount, writeMount } from './mounts.js'
import type { SandboxOptions } from './program.js'
import type { StandIns } from './stand-ins.js'
import { isUnder, type View } from './view.js'

/** No route leads to this address, so each look-up counts as a blocked connection and fails at once. */
const NO_RESOLVER = 'nameserver 192.0.2.1\n'

export type MountInput = {
  view: View
  write: boolean
  /** For each cache that has a layer: the layer's view. */
  caches: Map<string, string>
  substitutes: Map<string, string>
  standIns: StandIns
  /** The `/proc/net/unix` of the session's own network. */
  ownSockets: string
}

/** All that a confined command sees. Whatever is not listed here does not exist for it. */
export function confinedMounts(input: MountInput, options: SandboxOptions): Mount[] {
  const { view, write, caches, substitutes, standIns } = input
  const granted = [
    ...view.readable.map((path) => readMount(path)),
    ...view.caches.map((path) => (caches.has(path) ? writeMount(path, caches.get(path)) : readMount(path))),
    ...view.working.map((path) => (write ? writeMount(path) : readMount(path))),
  ]
  const grantedPaths = granted.map(({ path }) => path)
  const inSight = (path: string): boolean => withinAny(path, grantedPaths) && !isUnder(path, view.hidden, view.opened)
  const links = [...view.links].filter(
    ([path]) => !withinAny(path, grantedPaths) && !ancestors(path).some((folder) => view.links.has(folder)),
  )
  // Without these, a write beside a workspace or a home that is kept under /tmp would succeed in the private one.
  const inTemp = [...grantedPaths, ...links.map(([path]) => path), options.agentHome, options.userHome].flatMap(
    (path) => ancestors(path).find((folder) => dirname(folder) === '/tmp') ?? [],
  )
  const temp = folderAt(options.folder, 'tmp')
  // Bubblewrap would follow a link that a command has left where a mount point goes.
  for (const point of new Set(inTemp.map((path) => join(temp, basename(path))))) {
    if (lstatSync(point, { throwIfNoEntry: false })?.isDirectory() === false) unlinkSync(point)
  }
  const resolver = realPath('/etc/resolv.conf')
  const hosts = realPath('/etc/hosts')
  return [
    ...['/', ...inTemp, options.userHome]
      .filter((path) => !inSight(path))
      .map((path): Mount => ({ kind: 'blank', path })),
    { kind: 'dev', path: '/dev' },
    { kind: 'proc', path: '/proc' },
    writeMount('/tmp', temp),
    writeMount('/var/tmp', temp),
    ...links.map(([path, source]): Mount => ({ kind: 'link', path, source })),
    ...homeMounts(view, write, options),
    ...granted,
    // A try's writes are all thrown away, and found more surely than ones that fail.
    ...(write ? view.readOnly.map((path) => readMount(path)) : []),
    ...hidingMounts(view, substitutes),
    ...foreignEndpoints(view, input.ownSockets).filter(inSight).map(barrier),
    ...(resolver ? [readMount(resolver, standIns.text(NO_RESOLVER))] : []),
    // Programs look up the machine's own name, which must not count as a connection.
    ...(hosts ? [readMount(hosts, standIns.text(`${readText(hosts)}\n127.0.0.1 ${hostname()}\n`))] : []),
  ]
}

/**
 * `$HOME` takes no files, so that nothing meant for the user's home lands in the session's. Tools get their folders as
 * links that exist only in this view: Cline, hooks and MCP servers have the same home, and must not load from them.
 */
function homeMounts(view: View, write: boolean, { agentHome, userHome, folder }: SandboxOptions): Mount[] {
  const store = write ? join(agentHome, '.sandbox') : join(folder, 'try-home')
  if (!existsSync(store)) for (const name of TOOL_FOLDERS) folderAt(store, name)
  const kept = (attempt(() => readdirSync(agentHome, { withFileTypes: true })) ?? []).filter(
    (entry) => !entry.name.startsWith('.') && !entry.isSymbolicLink(),
  )
  const link = (name: string, source: string): Mount => ({ kind: 'link', path: join(agentHome, name), source })
  const toolchains = [...view.readable, ...view.caches].filter((path) => dirname(path) === userHome)
  return [
    { kind: 'blank', path: agentHome },
    writeMount(join(agentHome, '.sandbox'), store),
    ...TOOL_FOLDERS.map((name) => link(name, `.sandbox/${name}`)),
    ...toolchains.map((path) => link(relative(userHome, path), path)),
    ...kept.map(({ name }) => readMount(join(agentHome, name))),
  ]
}

/** A read-only mount does not stop a connection to a socket. Those that the session's own commands serve stay. */
function foreignEndpoints(view: View, ownTable: string): string[] {
  const listed = (table: string): string[] => readText(table).match(/(?<= )\/.*$/gm) ?? []
  const own = view.endpoints.length ? listed(ownTable) : []
  const hosts = [...new Set(listed('/proc/net/unix'))].flatMap((path) => realPath(path) ?? [])
  return [...view.endpoints.filter((path) => !own.includes(path)), ...hosts].filter((path) =>
    attempt(() => lstatSync(path).isSocket() || lstatSync(path).isFIFO()),
  )
}

function folderAt(parent: string, name: string): string {
  mkdirSync(join(parent, name), { recursive: true, mode: 0o700 })
  return join(parent, name)
}
