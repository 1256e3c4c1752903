import { dirname } from 'node:path'
import { shellLine } from '../config/shell-words.js'
import { attempt } from '../platform/attempt.js'
import { within } from './disk.js'
import { listed, meansMoreThanItsWords } from './matching.js'
import { isFilter, purposeOf } from './programs.js'
import { type Case, type Objection, ruling } from './verdicts.js'
import type { Act, Decision } from './vocabulary.js'

const MAX_LINE = 300

/** The rules to offer with a question. Each set is tried out, so that none is offered that would not settle the call. */
export function offersFor(it: Case, open: Objection[]): Pick<Decision, 'remember' | 'suggested'> {
  const settling = (texts: (string | undefined)[]): string[] => {
    const rules = texts.every((text) => text !== undefined) ? attempt(() => listed([...new Set(texts)])) : undefined
    if (!rules?.length) return []
    const { action } = ruling({ ...it, rules: { ...it.rules, allow: [...it.rules.allow, ...rules] } })
    return action === 'allow' ? rules.map(({ text }) => text) : []
  }
  const narrow = open.map(({ act }) => narrowRule(act, it))
  const wide = open.map(({ act, guarded }) => (guarded ? undefined : wideRule(act, it)))
  return {
    remember: settling(narrow),
    suggested: wide.some(Boolean) ? settling(wide.map((text, index) => text ?? partRule(open[index]?.act, it))) : [],
  }
}

/** It grants no more than its words say. Where a command means more than its own words, the rule is its whole line. */
function narrowRule(act: Act, it: Case): string | undefined {
  if (!act.line || (act.on !== 'execute' && act.on !== 'syntax')) return partRule(act, it)
  const parts = it.acts.filter(({ line, implied }) => line === act.line && !implied)
  const commands = parts.filter((part) => part.on === 'execute')
  if (commands.length === 0 || commands.some(({ words }) => words.some(({ value }) => value === undefined))) {
    return undefined
  }
  const moves = commands.some(({ folders }) =>
    folders.some((folder) => !folder || it.places.real(folder) !== it.places.cwd),
  )
  const tied = commands.some((part) => meansMoreThanItsWords(part, it.places) || (part.fed && !isFilter(part.words)))
  if (!moves && !tied && !parts.some((part) => part.on === 'syntax')) return partRule(act, it)
  const { fromRoot } = act.line
  const text = `Bash(${fromRoot})`
  const whole = fromRoot.length <= MAX_LINE && !/[*$`\n]/.test(fromRoot)
  return whole && attempt(() => listed([text]))?.[0]?.rule.on === 'line' ? text : undefined
}

function partRule(act: Act | undefined, { places }: Case): string | undefined {
  switch (act?.on) {
    case 'execute': {
      const values = act.words.map(({ value }) => value)
      const plain = values.every((value) => value !== undefined) && (!act.fed || isFilter(act.words))
      return plain ? `Bash(${shellLine(values)})` : undefined
    }
    case 'read':
    case 'edit':
      return act.place && `${act.on === 'read' ? 'Read' : 'Edit'}(${places.globFor(act.place.real)})`
    case 'fetch':
      return `WebFetch(domain:${act.host})`
    case 'other':
      return `mcp__${act.label}`
    default:
      return undefined
  }
}

function wideRule(act: Act, { places }: Case): string | undefined {
  if (act.on === 'execute') {
    const purpose = purposeOf(act.words)
    return purpose && `Bash(${shellLine(purpose)}:*)`
  }
  if (act.on === 'other') return act.label.includes('__') ? `mcp__${act.label.split('__')[0]}` : undefined
  if ((act.on !== 'read' && act.on !== 'edit') || !act.place || act.line) return undefined
  const folder = dirname(act.place.real)
  if (within([folder], places.home) || within([folder], places.project)) return undefined
  return `${act.on === 'read' ? 'Read' : 'Edit'}(${places.globFor(folder)}/**)`
}
