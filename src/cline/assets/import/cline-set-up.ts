import { existsSync, statSync } from 'node:fs'
import { basename, delimiter, join, relative, resolve, sep } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { oneworksHome } from '../../../platform/paths.js'
import { realFolder } from '../../../platform/project.js'
import { toProblem } from '../../../protocol/errors.js'
import { codeFolder, interpreterOf, isHook, SILENT_EVENTS } from '../cline-code.js'
import { entriesOf, filesBelow, isVisible, kindOf, MARKDOWN } from '../folders.js'
import { readInstructions } from '../instructions.js'
import { clineFolders } from './cline-folders.js'
import { addCopy, type Copy } from './copies.js'
import type { ImportPlan } from './plan.js'
import { addSettings, readSettings } from './settings-file.js'

type Folders = ReturnType<typeof clineFolders>

const FIRST_WITH_PLUGINS = '3.0.76'

/** All that the user has set up for Cline outside a project. One faulty file does not hold up the rest. */
export async function addClineSetUp(plan: ImportPlan): Promise<void> {
  const folders = clineFolders(plan.env)
  // The servers come first, so that their keys are known again in any other file.
  for (const file of folders.mcpSettings.filter(existsSync)) {
    await attempt(plan, basename(file), file, () => addSettings(plan, file))
  }
  await addInstructions(plan, folders)
  await addHooks(plan, folders)
  await addPlugins(plan, folders)
}

/** Reading a whole set-up takes a while, so the server gets a turn before each thing. */
async function attempt(plan: ImportPlan, name: string, from: string, add: () => void): Promise<void> {
  await setImmediate()
  try {
    add()
  } catch (error) {
    plan.left.push({ name, from, reason: toProblem(error).message.replace(/^i(.*?)\.?$/, 'I$1.') })
  }
}

async function addInstructions(plan: ImportPlan, folders: Folders): Promise<void> {
  const home = plan.layer === 'global' ? oneworksHome(plan.env) : join(plan.project, '.oo')
  const add = (kind: string, name: string, from: string, path: string, file = from): Promise<void> =>
    attempt(plan, name, from, () => {
      if (plan.layer === 'user') throw new Error('The user layer holds no files. Import it with --source global.')
      if (kind === 'agent') requireGlobal(plan)
      if (!existsSync(file)) throw new Error(`It has no ${basename(file)}.`)
      const isText = (path: string): boolean => (kind === 'agent' ? /\.ya?ml$/i : MARKDOWN).test(path)
      if (!isText(file) || !isText(realFolder(file))) throw new Error('It is not a Markdown file.')
      if (!readInstructions(file).body) throw new Error('It is empty.')
      addCopy(plan, { kind, name, from, to: join(home, `${kind}s`, path) })
    })
  for (const [kind, roots] of [
    ['rule', folders.rules],
    ['workflow', folders.workflows],
  ] as const) {
    for (const root of roots) {
      for (const file of filesBelow(root).filter(isVisible)) {
        const name = relative(root, file).replace(MARKDOWN, '')
        await add(kind, name, file, `${name}.md`)
      }
    }
  }
  if (existsSync(folders.agentsFile)) await add('rule', 'Global AGENTS', folders.agentsFile, 'Global AGENTS.md')
  for (const folder of folders.skills
    .flatMap(entriesOf)
    .filter((entry) => isVisible(entry) && kindOf(entry) === 'folder')) {
    await add('skill', basename(folder), folder, basename(folder), join(folder, 'SKILL.md'))
  }
  for (const file of folders.agents.flatMap(entriesOf).filter((entry) => /\.ya?ml$/i.test(entry))) {
    await add('agent', basename(file), file, basename(file))
  }
}

/** Each folder keeps its own, with the files beside them, since Cline runs an event's hooks from all. */
async function addHooks(plan: ImportPlan, folders: Folders): Promise<void> {
  for (const root of [folders.hooks, ...folders.extensionHooks]) {
    const ofExtension = root !== folders.hooks
    const entries = entriesOf(root).filter(isVisible)
    for (const from of entries) {
      const name = basename(from)
      await attempt(plan, name, from, () => {
        if (SILENT_EVENTS.test(name)) throw new Error('Cline never runs this hook over ACP. Write it as a hook plugin.')
        if (!entries.some(isHook)) throw new Error('It is no hook, and belongs to none.')
        if (isHook(from)) {
          const [program = ''] = interpreterOf(from)
          const isInstalled = (plan.env.PATH ?? '')
            .split(delimiter)
            .some((folder) => existsSync(resolve(folder, program)))
          if (!isInstalled) throw new Error(`It needs ${program}, which is not on PATH.`)
          if (ofExtension && !name.includes('.') && !(statSync(from).mode & 0o100)) {
            throw new Error('It is not executable, which is how the extension switches a hook off.')
          }
        }
        const folder = codeFolder(oneworksHome(plan.env), ofExtension ? 'extension-hooks' : 'hooks')
        addCode(plan, { kind: 'hook', name, from, to: join(folder, name) })
      })
    }
  }
}

async function addPlugins(plan: ImportPlan, folders: Folders): Promise<void> {
  // `cline plugin install` puts each in a folder of its own, some way below `_installed`.
  const installedIn = (path: string): string[] =>
    kindOf(path) !== 'folder' || entriesOf(path).some((entry) => kindOf(entry) === 'file' && isVisible(entry))
      ? [path]
      : entriesOf(path).filter(isVisible).flatMap(installedIn)
  for (const root of folders.plugins) {
    const entries = entriesOf(root).filter(isVisible)
    for (const from of entries.flatMap((entry) => (basename(entry) === '_installed' ? installedIn(entry) : [entry]))) {
      await attempt(plan, basename(from), from, () => {
        const { source, version = FIRST_WITH_PLUGINS } = plan.cli
        if (source === 'managed' && version.localeCompare(FIRST_WITH_PLUGINS, 'en', { numeric: true }) < 0) {
          throw new Error(`Plugins load from Cline ${FIRST_WITH_PLUGINS} on, and the config chooses ${version}.`)
        }
        const { disabledPlugins = [] } = existsSync(folders.switches) ? readSettings(folders.switches) : {}
        if ([disabledPlugins].flat().some((path) => `${path}${sep}`.startsWith(from + sep))) {
          throw new Error('It is switched off in Cline.')
        }
        const to = join(codeFolder(oneworksHome(plan.env), 'plugins'), relative(root, from))
        addCode(plan, { kind: 'plugin', name: basename(from), from, to })
      })
    }
  }
  for (const from of entriesOf(folders.agentPlugins).filter(isVisible)) {
    plan.left.push({
      name: basename(from),
      from,
      reason: 'Agent plugins do not load here. Import its mcp.json, and copy its skills.',
    })
  }
}

function addCode(plan: ImportPlan, copy: Copy): void {
  requireGlobal(plan)
  addCopy(plan, { ...copy, whole: true })
}

function requireGlobal({ layer }: ImportPlan): void {
  if (layer !== 'global') throw new Error('It can only be yours in every project. Import it with --source global.')
}
