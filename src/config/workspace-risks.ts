import { existsSync, readdirSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { KeyPath } from './document.js'
import { fingerprint } from './fingerprint.js'

/** One thing that needs the user's agreement. `file` and `key` say which; `content` changes whenever it does. */
export type Risk = { file: string; key: KeyPath; reason: string; content: unknown }

/** Folders of the workspace root from which Cline runs code, or tools, without asking. */
const CODE_FOLDERS = {
  '.cline/hooks': 'Cline runs it as a hook.',
  '.clinerules/hooks': 'Cline runs it as a hook.',
  '.cline/plugins': 'Cline loads it as a plugin.',
  '.cline/agents': 'The model can start it as a sub-agent, with its own prompt and model.',
}

const SETS_VARIABLES = 'Some Cline versions load it into their own environment, where it can redirect requests.'
/** Cline is compiled with Bun, which reads these from the working folder as the process starts. */
const BUN_FILES = {
  'bunfig.toml': 'Some Cline versions run the scripts that it preloads.',
  '.env': SETS_VARIABLES,
  '.env.local': SETS_VARIABLES,
  ...Object.fromEntries(
    ['development', 'production', 'test'].flatMap((mode) => [
      [`.env.${mode}`, SETS_VARIABLES],
      [`.env.${mode}.local`, SETS_VARIABLES],
    ]),
  ),
}

/** Managed versions that were seen to ignore those files. `undefined` is the pinned one. */
const IGNORES_BUN_FILES = new Set([undefined, '3.0.76'])

/** What Cline itself would pick up when started in `cwd`. Without `managed`, the binary could be any. */
export function workspaceRisks(cwd: string, managed?: { version?: string }): Risk[] {
  const code = workspaceRoots(cwd).flatMap((root) =>
    Object.entries(CODE_FOLDERS).flatMap(([folder, reason]) =>
      entriesOf(join(root, folder)).map((file) => fileRisk(file, reason)),
    ),
  )
  if (managed && IGNORES_BUN_FILES.has(managed.version)) return code
  const startUp = Object.entries(BUN_FILES).filter(([name]) => kindOf(join(cwd, name)) === 'file')
  return [...code, ...startUp.map(([name, reason]) => fileRisk(join(cwd, name), reason))]
}

/** Cline asks git for the root, and takes `cwd` if git fails. Git passes over a broken `.git`, so each one counts. */
export function workspaceRoots(cwd: string): string[] {
  const roots = [cwd]
  for (let folder = cwd; dirname(folder) !== folder; ) {
    folder = dirname(folder)
    if (existsSync(join(folder, '.git'))) roots.push(folder)
  }
  return roots
}

function entriesOf(folder: string): string[] {
  if (kindOf(folder) !== 'folder') return []
  return readdirSync(folder)
    .sort()
    .map((name) => join(folder, name))
}

/** A Python virtual environment is often a folder named `.env`, and `.clinerules` may be a file. */
function kindOf(path: string): 'file' | 'folder' | undefined {
  if (!existsSync(path)) return undefined
  return statSync(path).isDirectory() ? 'folder' : 'file'
}

function fileRisk(file: string, reason: string): Risk {
  return { file, key: [], reason, content: fingerprint(file) }
}
