import { parseRule, type Rule } from '../config/rules.js'
import { shellLine } from '../config/shell-words.js'
import type { ToolCall } from '../protocol/events.js'
import { approvesAll, type PermissionMode } from '../protocol/modes.js'
import { actsOf } from './acts.js'
import type { Act, Disk, PolicyContext } from './context.js'
import { realDisk } from './disk.js'
import { type Fit, fit } from './matching.js'
import { type Places, placesOf } from './places.js'

export type { PolicyContext } from './context.js'
export type Decision = {
  action: 'allow' | 'ask' | 'deny'
  reason: string
  /** The narrowest rules that settle this call from now on. Empty when no rule could. */
  remember: string[]
}

type Listed = { text: string; rule: Rule }
type Verdict = { allowed: boolean; reason: string }

const ALWAYS_SKIPPED = /^(\.git|node_modules)$/
/** Their certificates and test keys are not the user's secrets, and they can be huge. */
const DEPENDENCIES = /^(\.git|node_modules|\.?venv|vendor|target|\.next|\.cache)$/

/** Deny beats ask beats allow, and a call is allowed only when everything that it does is. */
export function decide(call: ToolCall, context: PolicyContext, disk: Disk = realDisk): Decision {
  const { mode } = context
  const answer = (action: Decision['action'], reason: string): Decision => ({ action, reason, remember: [] })
  if (call.kind === 'think' && !context.subagents) {
    return answer('deny', 'A sub-agent runs its tools unasked, so it needs a bypass mode with no deny rule or hook.')
  }

  const places = placesOf(context, disk)
  const bypass = approvesAll(mode)
  const deny = listed(context.rules.deny)
  const [ask, allow] = bypass ? [[], []] : [listed(context.rules.ask), listed(context.rules.allow)]
  const searchReads = (queries: string[]): Act[] => guardedReads(queries, [...deny, ...ask], !bypass, places, disk)
  const acts = actsOf(call, { places, agentHome: context.agentHome, searchReads })

  const stoppedBy = (rules: Listed[], wanted: Fit): string | undefined => {
    for (const act of acts) {
      const found = rules.find(({ rule }) => fit(rule, act, places, true) === wanted)
      if (found) return `${found.text} ${wanted === true ? 'covers' : 'may cover'} ${quoted(act)}`
    }
    return undefined
  }

  const denied = stoppedBy(deny, true)
  if (denied) return answer('deny', `The deny rule ${denied}.`)
  if (mode === 'plan' && (call.kind === 'edit' || acts.some((act) => act.on === 'edit' && !act.implied))) {
    return answer('deny', 'Plan mode makes no edits.')
  }
  const doubted = stoppedBy(deny, 'maybe')
  if (doubted)
    return answer(bypass ? 'deny' : 'ask', `The deny rule ${doubted}, which cannot be checked before it runs.`)
  if (bypass) return answer('allow', `The ${mode} mode allows whatever no rule denies.`)
  const asked = stoppedBy(ask, true) ?? stoppedBy(ask, 'maybe')
  if (asked) return answer('ask', `The ask rule ${asked}.`)

  const verdicts = acts.flatMap((act) => {
    const verdict = judge(act, mode, allow, places)
    return verdict ? [{ act, ...verdict }] : []
  })
  const open = verdicts.filter(({ allowed }) => !allowed)
  if (!open[0]) return answer('allow', [...new Set(verdicts.map(({ reason }) => reason))].join(' '))

  const remember = open.map(({ act }) => {
    const rule = narrowRule(act, places)
    return rule && judge(act, mode, [rule], places)?.allowed ? rule.text : ''
  })
  return { action: 'ask', reason: open[0].reason, remember: remember.includes('') ? [] : [...new Set(remember)] }
}

/** Whether a read of this path would be allowed unasked. */
export function mayInline(path: string, context: PolicyContext, disk: Disk = realDisk): boolean {
  const read: ToolCall = { callId: '', name: 'read_files', kind: 'read', subjects: [path], input: path }
  return decide(read, context, disk).action === 'allow'
}

/** For an act that no deny or ask rule stops. Undefined when it needs no permission. */
function judge(act: Act, mode: PermissionMode, allow: Listed[], places: Places): Verdict | undefined {
  const yes = (reason: string): Verdict => ({ allowed: true, reason })
  const no = (reason: string): Verdict => ({ allowed: false, reason })
  const place = 'place' in act ? act.place : undefined
  const byRule = (rules: Listed[]): Verdict | undefined => {
    const found = rules.find(({ rule }) => fit(rule, act, places, false) === true)
    return found && yes(`The rule ${found.text} allows it.`)
  }

  if (act.on === 'read' && place && places.isSecret(place)) {
    const naming = allow.filter(({ rule }) => rule.on === 'read' && !/(^|\/)\*+\/?$/.test(rule.glob ?? '*'))
    return byRule(naming) ?? no(`${quoted(act)} may hold secrets.`)
  }
  if (act.implied) return undefined
  if (act.on === 'unreadable') return no(`${quoted(act)} could not be understood, so no rule allows it.`)
  if (act.on === 'search') return yes('It searches the workspace.')
  if (act.on === 'skill') return yes('It loads a skill.')
  if (act.on === 'read' || act.on === 'edit') {
    if (!place) return no(`Where ${quoted(act)} leads is only known once it runs.`)
    if (act.on === 'edit' && places.isControl(place)) return no(`${quoted(act)} controls what runs without asking.`)
    if (!places.inWorkspace(place)) {
      if (act.on === 'read' && places.inSkills(place)) return yes('It reads a file of a skill.')
      return byRule(allow) ?? no(`${quoted(act)} is outside the workspace.`)
    }
    if (act.on === 'read') return yes('It reads inside the workspace.')
    if (mode === 'acceptEdits') return yes('The acceptEdits mode allows edits inside the workspace.')
    return byRule(allow) ?? no(`It edits ${quoted(act)}.`)
  }
  if (mode === 'plan' && act.on !== 'fetch') return no('Plan mode asks before anything that could make a change.')
  if (act.on === 'syntax')
    return byRule(allow) ?? no(`${quoted(act)} does more than run commands that a rule can name.`)
  return byRule(allow) ?? no(`No rule allows ${quoted(act)}.`)
}

/** A search quotes files, so it counts as a read of any file that it matches and that is not free to read. */
function guardedReads(queries: string[], rules: Listed[], secrets: boolean, places: Places, disk: Disk): Act[] {
  const reads = rules.filter(({ rule }) => rule.on === 'read')
  const actFor = (file: string): Act & { on: 'read' | 'edit' } => ({
    on: 'read',
    label: file.slice(places.cwd.length + 1),
    place: { written: file, real: file },
    implied: true,
  })
  const hits = (skip: RegExp, guarded: (file: string) => boolean): Act[] => {
    const { files, complete } = disk.searchHits({ folder: places.cwd, queries, skip, guarded })
    return complete
      ? files.map(actFor)
      : [{ on: 'read', label: 'a search of so many files', place: undefined, implied: true }]
  }
  return [
    ...(reads.length
      ? hits(ALWAYS_SKIPPED, (file) => reads.some(({ rule }) => fit(rule, actFor(file), places, true)))
      : []),
    ...(secrets ? hits(DEPENDENCIES, (file) => places.isSecret({ written: file, real: file })) : []),
  ]
}

function narrowRule(act: Act, places: Places): Listed | undefined {
  let text = ''
  if (act.on === 'execute') text = `Bash(${shellLine(act.words.map(({ value }) => value ?? ''))})`
  if ('place' in act && act.place) text = `${act.on === 'read' ? 'Read' : 'Edit'}(${places.globFor(act.place)})`
  if (act.on === 'fetch') text = `WebFetch(domain:${act.host})`
  if (act.on === 'other') text = `mcp__${act.label}`
  try {
    return listed([text])[0]
  } catch {
    return undefined
  }
}

function listed(texts: string[]): Listed[] {
  return texts.map((text) => ({ text, rule: parseRule(text) }))
}

function quoted({ label }: Act): string {
  return `\`${label.length > 120 ? `${label.slice(0, 119)}…` : label}\``
}
