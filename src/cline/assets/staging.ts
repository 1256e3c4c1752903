import { symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { digest } from '../../platform/digest.js'
import { makePrivateFolder, remove } from '../../platform/files.js'
import { type ClineCode, hookNames, hookScript, projectHookScript } from './cline-code.js'
import { entriesOf } from './folders.js'

/** A skill or a rule, as Cline is given it. */
export type Staged = { name: string; description?: string; disabled?: boolean; body: string }

/** Replaces whatever was staged in Cline's config folder before. */
export function stageAssets(assets: { skills: Staged[]; rules: Staged[]; code: ClineCode }, clineDir: string): void {
  const write = (folder: string, name: string, text: string): void =>
    writeFileSync(join(makePrivateFolder(join(clineDir, folder)), name), text, { mode: 0o600 })
  for (const folder of ['skills', 'rules', 'hooks'])
    entriesOf(makePrivateFolder(join(clineDir, folder))).forEach(remove)
  for (const skill of assets.skills) write(join('skills', fileName(skill)), 'SKILL.md', markdownOf(skill))
  for (const rule of assets.rules) write('rules', `${fileName(rule)}.md`, markdownOf(rule))
  const { hooks, projectHooks } = assets.code
  const scripts = [...hooks.map(hookScript), ...projectHooks.map(projectHookScript)]
  for (const [index, name] of hookNames([...hooks, ...projectHooks]).entries())
    write('hooks', name, scripts[index] ?? '')
  remove(join(clineDir, 'plugins'))
  if (assets.code.plugins) symlinkSync(assets.code.plugins.folder, join(clineDir, 'plugins'), 'junction')
}

function fileName({ name }: Staged): string {
  return /^[\w-]{1,100}$/.test(name) ? name : digest(name, 12)
}

/** The front matter is JSON, which is YAML too, so no name or body can break it. */
function markdownOf({ body, ...frontMatter }: Staged): string {
  return `---\n${JSON.stringify(frontMatter)}\n---\n${body}\n`
}
