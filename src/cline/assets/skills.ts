import { dirname } from 'node:path'
import { checkNames, isSelected } from '../../config/selection.js'
import type { SessionOptions } from '../../protocol/values.js'
import type { Catalog, Source } from './catalog.js'
import { idOf } from './instructions.js'
import type { Staged } from './staging.js'

export type Skill = Staged & { source: Source }

/** The skills that `options` select. The names in `given` must exist. */
export function selectSkills(catalog: Catalog, options: SessionOptions = {}, given: SessionOptions = {}): Skill[] {
  const [include, exclude] = [options.includeSkills?.map(idOf), options.excludeSkills?.map(idOf)]
  const known: string[] = []
  const skills = new Map<string, Skill>()
  for (const source of catalog.skills()) {
    const skill = catalog.read('skill', source)
    const name = skill?.name || source.name
    const ids = [idOf(name), idOf(source.name)]
    known.push(...ids)
    if (!skill || !isSelected(ids, include, exclude)) continue
    const body = `${skill.body}\n\nThis skill's files are in ${dirname(source.file)}`
    if (skill.disabled) skills.delete(idOf(name))
    else skills.set(idOf(name), { name, description: skill.description, body, source })
  }
  checkNames('skill', known, [...(given.includeSkills ?? []), ...(given.excludeSkills ?? [])].map(idOf))
  return [...skills.values()]
}
