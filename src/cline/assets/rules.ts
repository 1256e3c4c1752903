import type { Catalog } from './catalog.js'
import { type Instructions, idOf, summaryOf } from './instructions.js'
import type { Staged } from './staging.js'

/** Subfolders often hold the long pages that a short rule points to. Past this size, they are not sent whole. */
const NESTED_CHARACTERS = 32_000
const EVERY_FILE = /^(\*\*\/)?\*(\.?\*)?$/
const LABELS = { user: 'User rule: ', project: 'Project rule: ' }

type Rule = Instructions & { name: string; nested: boolean }

/** The rules for every request, and as skills those that the model loads when they apply. */
export function selectRules(catalog: Catalog): { rules: Staged[]; skills: Staged[] } {
  const byName = new Map<string, Rule>()
  for (const source of catalog.rules()) {
    const rule = catalog.read('rule', source)
    if (!rule) continue
    // Cline keeps one rule of each name, whichever folder it came from.
    const name = source.scope === 'cline' ? rule.name || source.name : LABELS[source.scope] + source.name
    // In its own folders, Cline takes `globs` for a mere label.
    const files = rule.paths ?? (source.scope === 'cline' ? [] : (rule.globs ?? []))
    const globs = files.some((glob) => EVERY_FILE.test(glob)) ? [] : files
    const always = rule.always ?? (globs.length ? false : undefined)
    byName.set(idOf(name), { ...rule, name, globs, always, nested: source.name.includes('/') })
  }
  const enabled = [...byName.values()].filter((rule) => !rule.disabled)
  const unmarked = enabled.filter((rule) => rule.nested && rule.always === undefined)
  const nestedFit = unmarked.reduce((sum, { body }) => sum + body.length, 0) <= NESTED_CHARACTERS
  const isAlways = (rule: Rule): boolean => rule.always ?? (!rule.nested || nestedFit)

  const offered = enabled.filter((rule) => !isAlways(rule))
  const lines = offered.map((rule) => {
    const files = rule.globs?.length ? ` (for files that match ${rule.globs.join(', ')})` : ''
    return `- ${skillName(rule)}${files}: ${summaryOf(rule)}`
  })
  const opening =
    'Before you work on a subject or a file that one of these rules is about, load it with the skills tool.'
  const index = { name: 'Further rules', body: [opening, ...lines].join('\n') }
  return {
    rules: [...enabled.filter(isAlways).map(({ name, body }) => ({ name, body })), ...(offered.length ? [index] : [])],
    skills: offered.map((rule) => ({ name: skillName(rule), body: rule.body })),
  }
}

/** Such as `project-rule-api/errors`. To Cline, a colon would start a namespace. */
function skillName({ name }: Rule): string {
  const isLabelled = Object.values(LABELS).some((label) => name.startsWith(label))
  return idOf(isLabelled ? name : `rule ${name}`).replace(/[\s:]+/g, '-')
}
