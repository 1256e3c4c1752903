import { mkdirSync } from 'node:fs'
import { join, relative } from 'node:path'
import { ancestors, isFolder, within, withinAny } from './disk.js'
import type { View } from './view.js'

export type Mount = { path: string } & (
  | { kind: 'read' | 'write' | 'link'; source: string }
  /** An empty folder, which may hold deeper mounts. */
  | { kind: 'blank' }
  | { kind: 'dev' | 'proc' }
)

export const readMount = (path: string, source = path): Mount => ({ kind: 'read', path, source })
export const writeMount = (path: string, source = path): Mount => ({ kind: 'write', path, source })
/** A device on a mount that allows none: not even root can open it, and searches pass over it. */
export const barrier = (path: string): Mount => readMount(path, '/dev/null')

/** The mounts that hide the view's hidden files, or put stand-ins in their place. */
export function hidingMounts(view: View, standIns: Map<string, string>): Mount[] {
  return [
    ...view.hidden.flatMap((path): Mount[] => {
      if (standIns.has(path)) return []
      return [isFolder(path) ? { kind: 'blank', path } : barrier(path)]
    }),
    ...[...standIns].map(([path, source]) => readMount(path, source)),
  ]
}

/**
 * A protected file would lose its protection if a folder above it were renamed. The kernel refuses to rename a folder
 * that is a mount point anywhere in the namespace, so each gets a mount, which the mount of `root` then covers.
 * Mounts that stayed in sight would also refuse every rename from one folder to another.
 */
function pins(root: string, paths: string[]): string[] {
  const folders = new Set(paths.flatMap(ancestors).filter((folder) => folder !== root && within(folder, root)))
  return [...folders].sort((a, b) => b.length - a.length)
}

/**
 * Bubblewrap's arguments. Of two mounts on one path, the later holds. With a `skeleton`, the root and the blank folders
 * are writable folders in it, so that a write there can be found afterwards; otherwise they are read-only.
 */
export function mountArguments(
  mounts: Mount[],
  pinned: string[],
  skeleton?: { inside: string; here: string },
): string[] {
  const ordered = [...new Map(mounts.map((mount) => [mount.path, mount])).values()].sort(
    (a, b) => a.path.length - b.path.length,
  )
  const blanks: string[] = []
  const args = ordered.flatMap((mount) => {
    const { path } = mount
    switch (mount.kind) {
      case 'read':
        return ['--ro-bind', mount.source, path]
      case 'link':
        return ['--symlink', mount.source, path]
      case 'dev':
      case 'proc':
        return [`--${mount.kind}`, path]
      case 'write': {
        const bind = [path === '/' ? '--dev-bind' : '--bind', mount.source, path]
        const deeper = ordered.filter((other) => other !== mount && within(other.path, path)).map((other) => other.path)
        const folders = pins(path, pinned).filter((folder) => !withinAny(folder, deeper))
        if (mount.source !== path || folders.length === 0) return bind
        // Nothing can cover the root, so there the mounts go on a copy of it, over a folder that is then put back.
        const base = path === '/' ? '/sys' : path
        const covered = folders.flatMap((folder) => ['--tmpfs', join(base, relative(path, folder))])
        return path === '/'
          ? [...bind, '--bind', '/', base, ...covered, '--bind', base, base]
          : [...bind, ...covered, ...bind]
      }
      default:
        if (!skeleton) {
          blanks.push(path)
          return path === '/' ? [] : ['--tmpfs', path]
        }
        mkdirSync(join(skeleton.here, path), { recursive: true })
        return ['--bind', join(skeleton.inside, path), path]
    }
  })
  return [...args, ...blanks.flatMap((path) => ['--remount-ro', path])]
}
