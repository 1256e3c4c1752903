import { isBuiltin } from 'node:module'
import { dirname, isAbsolute, join, resolve } from 'node:path'
import { nearestFolderWith, realFolder } from '../platform/project.js'
import { smallText, stampOf, statOf } from './disk.js'
import { memo } from './memo.js'

const MAX_FILES = 300
const IMPORT = /\b(?:from|import|require)\s*\(?\s*(?:'([^'\n]+)'|"([^"\n]+)"|`([^`$\n]+)(\$)?)/g
const ENDINGS = ['', '.js', '.mjs', '.cjs', '.ts', '.json', '/index.js', '/package.json']

type Known = { sources: string[]; stamp: string; paths: string[] }
const slotOf = memo((): { known?: Known } => ({}))

/** The plugins, the files that they import in turn, and the folders of the packages that those name. */
export function pluginCode(pluginFiles: string[]): string[] {
  if (pluginFiles.length === 0) return []
  const slot = slotOf(pluginFiles.join('\0'))
  if (!slot.known || slot.known.stamp !== stampOf(slot.known.sources)) slot.known = trace(pluginFiles)
  return slot.known.paths
}

function trace(pluginFiles: string[]): Known {
  const sources = new Set(pluginFiles.map(realFolder))
  const others = new Set(pluginFiles)
  for (const source of sources) {
    const folder = dirname(source)
    for (const [, single, double, template, computed] of (smallText(source) ?? '').matchAll(IMPORT)) {
      const name = single ?? double ?? template ?? ''
      if (!name.startsWith('.') && !isAbsolute(name)) {
        const entry = name.startsWith('#')
          ? 'package.json'
          : join('node_modules', /^(@[^/]+\/)?[^/]*/.exec(name)?.[0] ?? '')
        const owner = isBuiltin(name) ? undefined : nearestFolderWith(folder, [entry])
        if (owner) others.add(realFolder(join(owner, entry)))
      } else if (computed || sources.size > MAX_FILES) {
        // Which file is meant cannot be told, so its whole folder counts.
        others.add(realFolder(dirname(resolve(folder, `${name}x`))))
      } else {
        const path = resolve(folder, name)
        const files = [...ENDINGS.map((ending) => path + ending), path.replace(/js$/, 'ts')]
        const found = files.filter((file) => statOf(file)?.isFile())
        // Until it exists, whoever creates it decides what runs.
        for (const file of found.length ? found : [path]) sources.add(realFolder(file))
      }
    }
  }
  return { sources: [...sources], stamp: stampOf([...sources]), paths: [...new Set([...sources, ...others])] }
}
