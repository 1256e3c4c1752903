import { lstatSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { attempt } from '../../platform/attempt.js'
import { ancestors } from './disk.js'
import type { Layer } from './layers.js'
import { listIndex, type Repository } from './repository.js'

/** What tools write on the side and make again when it is missing. Losing it changes no result. */
const BY_PRODUCT =
  /\/(__pycache__|\.(pytest|mypy|ruff)_cache|\.eslintcache|node_modules\/\.(cache|vite|vite-temp|vitest)|\.git\/(lfs\/tmp|index\.lock))$/

export type Inspection = {
  /** Turns a path of the layer's view into one that this process can open. */
  reach(path: string): string
  repositories: Repository[]
  env: Record<string, string>
}

/** The first file that a command changed, made or removed in a layer, by its real path. */
export async function firstChange(layer: Layer, inspection: Inspection, inner = ''): Promise<string | undefined> {
  const names = namesIn(layer.upper + inner)
  if (inner) {
    // A folder that was removed and made again holds no trace of its old files.
    const remaining = new Set(
      attempt(() => readdirSync(inspection.reach(layer.view + inner))) ?? namesIn(layer.lower + inner),
    )
    const gone = namesIn(layer.lower + inner).find((name) => !remaining.has(name) && !BY_PRODUCT.test(`/${name}`))
    if (gone) return join(layer.lower, inner, gone)
  }
  for (const name of names) {
    const tail = `${inner}/${name}`
    const path = layer.lower + tail
    if (BY_PRODUCT.test(path)) continue
    const [now, before] = [layer.upper, layer.lower].map((root) =>
      attempt(() => lstatSync(root + tail, { bigint: true })),
    )
    if (!now) continue
    if (!before) {
      if (!holdsOnlyByProducts(layer.upper + tail)) return path
    } else if (now.mode !== before.mode) return path
    else if (now.isDirectory()) {
      const change = await firstChange(layer, inspection, tail)
      if (change) return change
      // A file that was only opened for writing is copied with its time.
    } else if (now.size !== before.size || now.mtimeNs !== before.mtimeNs) {
      if (!(await isRefreshedIndex(path, layer.upper + tail, inspection))) return path
    }
  }
  return undefined
}

/** The first entry of a command's otherwise empty root folder that is not one of its mount points. */
export function firstStray(root: string, mountPoints: string[]): string | undefined {
  const known = new Set(mountPoints.flatMap((path) => [path, ...ancestors(path)]))
  const search = (folder: string): string | undefined => {
    for (const name of namesIn(root + folder)) {
      const path = `${folder}/${name}`
      if (!known.has(path)) return path
      const stray = attempt(() => lstatSync(root + path).isDirectory()) ? search(path) : undefined
      if (stray) return stray
    }
    return undefined
  }
  return search('')
}

function holdsOnlyByProducts(folder: string): boolean {
  const names = attempt(() => lstatSync(folder).isDirectory()) ? namesIn(folder) : []
  return names.length > 0 && names.every((name) => BY_PRODUCT.test(join(folder, name)))
}

/** `git diff` and `git describe` rewrite the index with new file times and the same entries. */
async function isRefreshedIndex(path: string, copy: string, { repositories, env }: Inspection): Promise<boolean> {
  const repository = repositories.find(({ gitDir }) => path === join(gitDir, 'index'))
  if (!repository || !attempt(() => lstatSync(copy).isFile())) return false
  const list = (file: string): Promise<string> =>
    listIndex(repository, ['--stage', '-v'], { ...env, GIT_INDEX_FILE: file })
  return Promise.all([list(path), list(copy)]).then(
    ([before, now]) => before === now,
    () => false,
  )
}

function namesIn(folder: string): string[] {
  return attempt(() => readdirSync(folder)) ?? []
}
