import { sep } from 'node:path'
import type { ToolCall } from '../protocol/events.js'
import { approvesAll, type PermissionMode } from '../protocol/modes.js'
import { actsOf } from './acts.js'
import { mayWrite, obstacleTo } from './confinement.js'
import { controlsOf } from './controls.js'
import { overwriteIn } from './destruction.js'
import { confinedRights, grantedRights, ruledRights } from './guards.js'
import { listed, stops } from './matching.js'
import { offersFor } from './offers.js'
import { placeOf, placesOf } from './places.js'
import { repositoryOf } from './repository.js'
import { searchHits } from './search.js'
import { holdsOnlyChoices, isSecret } from './secrets.js'
import { type Case, isNamed, type Ruling, ruling } from './verdicts.js'
import type { Act, Decision, PolicyContext } from './vocabulary.js'

export type DecideOptions = {
  /** A confined try was blocked, or the model asked for more rights: decide as if it could not run confined. */
  needsMore?: boolean
  /** It ran by a rule and was kept from a guarded file, and the model asks for more: only a person can grant that. */
  beyondRules?: boolean
}

/** What to do with a call, why, and for a command with which rights. */
export async function decide(call: ToolCall, context: PolicyContext, options: DecideOptions = {}): Promise<Decision> {
  const it = caseOf(call, context)
  if (call.kind === 'search') it.acts = it.acts.concat(await searchReads(call.subjects, it, context))
  if ((call.kind === 'edit' || call.kind === 'execute') && !approvesAll(it.mode)) {
    it.repository = await repositoryOf(it.places)
    it.controls = controlsOf(context, it.places, it.repository)
  }

  const { action, reason, open, confined } = await outcomeOf(it, options.needsMore)
  const nothing = { remember: [], suggested: [], modes: [], guardedRead: false, rights: null, approvedRights: null }
  const decision: Decision = { action, reason, ...nothing }
  if (action === 'deny') return decision
  const approvedRights = grantedRights(it)
  if (action === 'allow' && options.beyondRules && it.sandboxed && !approvesAll(it.mode)) {
    return { ...decision, action: 'ask', reason: 'It needs a secret or a protected file.', approvedRights }
  }
  if (action === 'allow') {
    if (!it.sandboxed || approvesAll(it.mode)) return { ...decision, rights: approvedRights, approvedRights }
    return { ...decision, rights: confined ? confinedRights(it, mayWrite(it)) : ruledRights(it), approvedRights }
  }

  const modes: PermissionMode[] = []
  for (const mode of ['acceptEdits', 'auto'] as const) {
    // What stopped a read-only try may well be allowed in `auto`.
    const other = mode === it.mode ? undefined : await outcomeOf({ ...it, mode }, options.needsMore && mode !== 'auto')
    if (other?.action === 'allow') modes.push(mode)
  }
  return { ...decision, ...offersFor(it, open), modes, guardedRead: readsGuarded(it), approvedRights }
}

/** Whether a read of this path would be allowed unasked. */
export function mayRead(path: string, context: PolicyContext): boolean {
  const read: ToolCall = { callId: '', name: 'read_files', kind: 'read', subjects: [path], input: path }
  return ruling(caseOf(read, context)).action === 'allow'
}

export function caseOf(call: ToolCall, context: PolicyContext): Case {
  const places = placesOf(context)
  const { mode, rules } = context
  const [allow, ask] = approvesAll(mode) ? [[], []] : [listed(rules.allow), listed(rules.ask)]
  return {
    acts: actsOf(call, places),
    mode,
    rules: { allow, ask, deny: listed(rules.deny) },
    places,
    sandboxed: context.sandbox && call.kind === 'execute',
    madeBySession: (path) => context.madeBySession(path),
  }
}

/** A command that would ask only because no rule allows it runs confined instead, where that can serve. */
async function outcomeOf(it: Case, needsMore = false): Promise<Ruling & { confined?: true }> {
  const ruled = ruling(it)
  const mayRun = ruled.action === 'allow' || (ruled.open.length > 0 && !ruled.open.some(({ guarded }) => guarded))
  const overwrite = it.sandboxed && mayWrite(it) && mayRun && (await overwriteIn(it, ruled.open))
  if (overwrite) return { action: 'ask', reason: overwrite.reason, open: [...ruled.open, overwrite] }
  if (!it.sandboxed || needsMore || ruled.open.length === 0) return ruled
  const obstacle = await obstacleTo(it, ruled.open)
  if (obstacle) return { ...ruled, reason: obstacle }
  const reason = mayWrite(it)
    ? 'It runs in the sandbox, where it can change only the workspace.'
    : 'It runs in the sandbox, where it can change nothing.'
  return { action: 'allow', reason, open: [], confined: true }
}

/** Whether it would read a file that the agent may not read unasked. An edit reads the file that it changes. */
function readsGuarded(it: Case): boolean {
  const reads = it.acts.flatMap((act) => (act.on === 'read' ? [{ ...act, implied: act.guessed }] : []))
  return ruling({ ...it, acts: reads }).action !== 'allow'
}

/** A search quotes files, so it counts as a read of any file that it matches and that is not free to read. */
async function searchReads(queries: string[], it: Case, context: PolicyContext): Promise<Act[]> {
  const { places } = it
  const rules = [...it.rules.deny, ...it.rules.ask].filter(({ rule }) => rule.on === 'read')
  const secrets = !approvesAll(it.mode)
  if (!secrets && rules.length === 0) return []
  const readOf = (file: string): Act => ({
    on: 'read',
    label: file.slice(places.cwd.length + sep.length),
    place: placeOf(file),
    implied: true,
  })
  const guarded = (file: string): boolean => {
    if (rules.some(({ rule }) => stops(rule, readOf(file), places))) return true
    if (!secrets || !isSecret(placeOf(file), places) || places.inDependency(file)) return false
    return !holdsOnlyChoices(file) && !isNamed('read', placeOf(file), it)
  }
  const { files, complete } = await searchHits({
    folder: places.cwd,
    queries,
    env: context.env ?? process.env,
    guarded,
  })
  if (!complete) return [{ on: 'read', label: 'a search of so many files', place: undefined, implied: !secrets }]
  return files.map(readOf)
}
