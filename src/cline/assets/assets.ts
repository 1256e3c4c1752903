import { existsSync, readdirSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { checkNames, isSelected } from '../../config/selection.js'
import { digest } from '../../platform/digest.js'
import { ifExists, makePrivateFolder, remove } from '../../platform/files.js'
import { nearestFolderWith } from '../../platform/project.js'
import { toProblem } from '../../protocol/errors.js'
import type { SessionOptions } from '../../protocol/values.js'
import { type Instructions, readInstructions, writeInstructions } from './instructions.js'

type Named = Instructions & { name: string }
/** Two values are equal exactly when they stage the same files. */
export type Assets = { skills: Named[]; rules: Named[]; warnings: string[] }

/** Cline loads skills from these folders of the git root by itself. */
const NATIVE_FOLDERS = ['.clinerules', '.cline', '.claude', '.agents']

export function selectAssets(input: {
  cwd: string
  project: string
  oneworksHome: string
  options: SessionOptions
  /** The part of `options` whose names must exist. */
  given: SessionOptions
}): Assets {
  const { cwd, project, oneworksHome, options, given } = input
  const warnings: string[] = []
  const read = (what: string, file: string): Instructions[] => {
    try {
      return [readInstructions(file)]
    } catch (error) {
      const cause = existsSync(file) ? toProblem(error).message.split('\n')[0]?.replace(/[:.]$/, '') : 'it is missing'
      warnings.push(`The ${what} was left out: ${cause} (${file}).`)
      return []
    }
  }
  const homes = { User: oneworksHome, Project: join(project, '.oo') }

  const rules = Object.entries(homes).flatMap(([scope, home]) =>
    entriesOf(join(home, 'rules'))
      .filter((file) => /\.md$/i.test(file))
      .flatMap((file) => {
        const name = basename(file).slice(0, -3)
        // Cline keeps one rule of each name, whichever folder it came from.
        return read(`rule ${name}`, file).map((rule) => ({ ...rule, name: `${scope} rule: ${name}` }))
      }),
  )
  if (options.systemPrompt?.trim()) rules.push({ name: 'Session instructions', body: options.systemPrompt })

  const [include = [], exclude = []] = [options.includeSkills, options.excludeSkills].map((names) =>
    names?.map(skillId),
  )
  const root = nearestFolderWith(cwd, ['.git']) ?? cwd
  const native = include.length + exclude.length ? NATIVE_FOLDERS.flatMap((name) => skillFiles(join(root, name))) : []
  const files = [...native, ...Object.values(homes).flatMap(skillFiles)]
  const known = files.map((file) => skillId(basename(dirname(file))))
  const skills = new Map<string, Named>()
  for (const file of files) {
    const folder = dirname(file)
    for (const skill of read(`skill ${basename(folder)}`, file)) {
      const name = skill.name || basename(folder)
      known.push(skillId(name))
      if (!isSelected([skillId(name), skillId(basename(folder))], include, exclude)) {
        // A staged skill hides a native one of the same name.
        if (native.includes(file)) skills.set(skillId(name), { name, disabled: true, body: 'Excluded.' })
      } else if (!native.includes(file)) {
        skills.set(skillId(name), { ...skill, name, body: `${skill.body}\n\nThis skill's files are in ${folder}` })
      }
    }
  }
  checkNames('skill', known, [...(given.includeSkills ?? []), ...(given.excludeSkills ?? [])].map(skillId))
  return { skills: [...skills.values()], rules, warnings }
}

/** Replaces whatever was staged in Cline's config folder before. */
export function stageAssets({ skills, rules }: Assets, clineDir: string): void {
  for (const folder of ['skills', 'rules']) entriesOf(makePrivateFolder(join(clineDir, folder))).forEach(remove)
  const write = (folder: string, name: string, instructions: Named): void =>
    writeFileSync(join(makePrivateFolder(join(clineDir, folder)), name), writeInstructions(instructions), {
      mode: 0o600,
    })
  const fileName = ({ name }: Named): string => (/^[\w-]{1,100}$/.test(name) ? name : digest(name, 12))
  for (const skill of skills) write(join('skills', fileName(skill)), 'SKILL.md', skill)
  for (const rule of rules) write('rules', `${fileName(rule)}.md`, rule)
}

function skillFiles(home: string): string[] {
  const folders = entriesOf(join(home, 'skills')).filter((entry) => existsSync(`${entry}/.`))
  return folders.map((folder) => join(folder, 'SKILL.md'))
}

function entriesOf(folder: string): string[] {
  const names = ifExists(() => readdirSync(folder)) ?? []
  return names
    .filter((name) => !name.startsWith('.'))
    .sort()
    .map((name) => join(folder, name))
}

/** Cline ignores the case of a skill's name. */
function skillId(name: string): string {
  return name.trim().toLowerCase()
}
