import { ancestors, withinAny } from './disk.js'
import type { View } from './view.js'

/** What a confined command has beside its view. */
export type Confinement = {
  write: boolean
  /** Its temp folder and its tools' folders. */
  scratch: string[]
  /** The loopback's ports that something outside the session serves. */
  foreignPorts: number[]
}

/** Users and groups, logging, and the checking of certificates. Not the keychain, the pasteboard or launching apps. */
const SERVICES = [
  'com.apple.system.opendirectoryd.libinfo',
  'com.apple.system.opendirectoryd.membership',
  'com.apple.system.notification_center',
  'com.apple.system.logger',
  'com.apple.logd',
  'com.apple.bsd.dirhelper',
  'com.apple.trustd.agent',
  'com.apple.FSEvents',
]

const text = (value: string): string => `"${value.replace(/["\\]/g, '\\$&')}"`
/** A rule with no filter would hold for every file. */
const rule = (head: string, filter: string, values: string[]): string[] =>
  values.length ? [`(${head} ${values.map((value) => `(${filter} ${text(value)})`).join(' ')})`] : []

/** A profile for `sandbox-exec`. Without a `confinement` it is an open command's. Of two rules, the later holds. */
export function seatbeltProfile(view: View, confinement?: Confinement): string {
  const write = confinement?.write ?? true
  const guarded = [...view.hidden, ...view.readOnly]
  const reopened = (paths: string[]): string[] =>
    confinement ? paths : paths.filter((path) => withinAny(path, guarded))
  const pathRules: [string[], (path: string) => string[]][] = [
    [reopened([...view.readable, ...view.caches]), (path) => rule('allow file-read-data', 'subpath', [path])],
    [reopened(view.working), (path) => rule(`allow file-read-data${write ? ' file-write*' : ''}`, 'subpath', [path])],
    [confinement?.scratch ?? [], (path) => rule('allow file-read-data file-write*', 'subpath', [path])],
    [view.readOnly, (path) => rule('deny file-write*', 'subpath', [path])],
    // Its size and time stay in sight, so git sees no change in a tracked file.
    [view.hidden, (path) => rule('deny file-read-data file-write*', 'subpath', [path])],
  ]
  const byDepth = pathRules
    .flatMap(([paths, rulesFor]) => paths.map((path) => ({ path, rules: rulesFor(path) })))
    .sort((a, b) => a.path.length - b.path.length)
  return [
    '(version 1)',
    ...(confinement ? confinedRules(confinement) : ['(allow default)']),
    ...byDepth.flatMap(({ rules }) => rules),
    // Renaming a folder would carry a protected file out from under its rule.
    ...rule('deny file-write-unlink', 'literal', [...new Set(guarded.flatMap(ancestors))]),
  ].join('\n')
}

function confinedRules({ scratch, foreignPorts }: Confinement): string[] {
  return [
    '(deny default)',
    '(allow process-exec process-fork sysctl-read file-read-metadata file-read-xattr file-map-executable)',
    '(allow ipc-posix-sem ipc-posix-shm pseudo-tty system-socket)',
    '(allow signal process-info* (target same-sandbox))',
    ...rule('allow mach-lookup', 'global-name', SERVICES),
    ...rule('allow file-read-data', 'literal', ['/']),
    ...rule('allow file-write-data file-ioctl', 'literal', [
      '/dev/null',
      '/dev/zero',
      '/dev/ptmx',
      '/dev/dtracehelper',
    ]),
    ...rule('allow file-write-data', 'subpath', ['/dev/fd']),
    '(allow network-bind network-inbound (local ip "localhost:*"))',
    '(allow network-outbound (remote ip "localhost:*"))',
    ...rule(
      'deny network-outbound',
      'remote ip',
      foreignPorts.map((port) => `localhost:${port}`),
    ),
    ...rule('allow network-bind network-inbound network-outbound', 'subpath', scratch),
  ]
}
