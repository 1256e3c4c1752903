import { join } from 'node:path'
import { approvesAll, type PermissionMode } from '../protocol/modes.js'
import type { Fit } from './command-matching.js'
import type { Controls } from './controls.js'
import { statOf } from './disk.js'
import { changesSettings, gitCommand } from './git-commands.js'
import { allows, type Listed, namesFiles, stops } from './matching.js'
import { type Places, placeOf } from './places.js'
import type { Repository } from './repository.js'
import { isSecret, isSecretFolder } from './secrets.js'
import { type Act, type FileUse, type Place, quoted } from './vocabulary.js'

/** All that a call is judged by. */
export type Case = {
  acts: Act[]
  mode: PermissionMode
  rules: Record<'allow' | 'ask' | 'deny', Listed[]>
  places: Places
  /** Only looked up for a call that can change something. */
  controls?: Controls
  repository?: Repository
  /** The call is a command, and the sandbox will hold it to its rights. */
  sandboxed: boolean
  madeBySession(path: string): boolean
}

/** `guarded`: it touches a secret or a protected file, which no sandbox would let it. */
export type Objection = { act: Act; reason: string; guarded?: true }

/** `open` lists what no rule or mode allows. It is empty for a question that a rule demands. */
export type Ruling = { action: 'allow' | 'ask' | 'deny'; reason: string; open: Objection[] }

/** What the mode and the rules say. Deny beats ask beats allow, and a call is allowed only when all that it does is. */
export function ruling(it: Case): Ruling {
  const { acts, mode, rules, places } = it
  const answer = (action: Ruling['action'], reason: string): Ruling => ({ action, reason, open: [] })
  const stoppedBy = (list: Listed[], wanted: Fit): string | undefined => {
    for (const act of acts) {
      // The sandbox hides what a Read rule covers, whichever file the command turns out to open.
      if (wanted === 'maybe' && it.sandboxed && act.on === 'read') continue
      const found = list.find(({ rule }) => stops(rule, act, places, acts) === wanted)
      const what = found?.rule.on === 'line' && act.line ? { label: act.line.text } : act
      if (found) return `${found.text} ${wanted === true ? 'covers' : 'may cover'} ${quoted(what)}`
    }
    return undefined
  }

  const denied = stoppedBy(rules.deny, true)
  if (denied) return answer('deny', `The deny rule ${denied}.`)
  const edits = (act: Act): boolean =>
    act.on === 'edit' && (!act.line || (!act.implied && !(it.sandboxed && act.temporary)))
  if (mode === 'plan' && acts.some(edits)) return answer('deny', 'Plan mode makes no edits.')
  const bypass = approvesAll(mode)
  const doubted = stoppedBy(rules.deny, 'maybe')
  if (doubted) {
    return answer(bypass ? 'deny' : 'ask', `The deny rule ${doubted}, which cannot be checked before it runs.`)
  }
  if (bypass) return answer('allow', `The ${mode} mode allows whatever no rule denies.`)
  const asked = stoppedBy(rules.ask, true) ?? stoppedBy(rules.ask, 'maybe')
  if (asked) return answer('ask', `The ask rule ${asked}.`)

  const verdicts = acts.flatMap((act) => judge(act, it) ?? [])
  const open = verdicts.filter((verdict) => typeof verdict !== 'string')
  const first = open.find(({ guarded }) => guarded) ?? open[0]
  return first ? { action: 'ask', reason: first.reason, open } : answer('allow', [...new Set(verdicts)].join(' '))
}

/** For an act that no deny or ask rule stops: why it is allowed, or why not. Undefined when it needs no permission. */
function judge(act: Act, it: Case): string | Objection | undefined {
  const { mode, places } = it
  const no = (reason: string): Objection => ({ act, reason })
  const byRule = (): string | undefined => allowedBy(it.rules.allow, act, places)

  const guarded = guardOn(act, it)
  if (guarded) return { ...no(guarded), guarded: true }
  if (act.implied) return undefined
  switch (act.on) {
    case 'unreadable':
      return no(`${quoted(act)} could not be understood, so no rule allows it.`)
    case 'search':
      return 'It searches the workspace.'
    case 'skill':
      return 'It loads a skill.'
    case 'think':
      return "A sub-agent's calls are decided by the same rules."
    case 'question':
    case 'jobs':
      return 'It needs no permission.'
    case 'read':
    case 'edit':
      if (!act.place) return no(`Where ${quoted(act)} leads is only known once it runs.`)
      if (!places.inWorkspace(act.place)) {
        if (act.on === 'read' && places.inSkills(act.place)) return 'It reads a file of a skill.'
        return byRule() ?? no(`${quoted(act)} is outside the workspace.`)
      }
      if (act.on === 'read') return 'It reads inside the workspace.'
      if (mode === 'acceptEdits' || mode === 'auto') return `The ${mode} mode allows edits inside the workspace.`
      return byRule() ?? no(`It edits ${quoted(act)}.`)
    default:
      if (mode === 'plan' && act.on !== 'fetch') return no('Plan mode asks before anything that could make a change.')
      if (act.on === 'syntax') return byRule() ?? no(`${quoted(act)} does more than run commands that a rule can name.`)
      return byRule() ?? (isIdleStep(act, it) ? undefined : no(`No rule allows ${quoted(act)}.`))
  }
}

/** Why the act needs a person even where the mode or a wide rule would allow it. */
function guardOn(act: Act, it: Case): string | undefined {
  const { places, sandboxed } = it
  if (act.on === 'execute') {
    const git = sandboxed && gitCommand(act.words)
    if (!git || !changesSettings(git)) return undefined
    const settings = join(it.repository?.gitFolders[0] ?? join(places.project, '.git'), 'config')
    if (isNamed('edit', placeOf(settings), it)) return undefined
    return `${quoted(act)} changes git's settings, which control what runs without asking.`
  }
  if ((act.on !== 'read' && act.on !== 'edit') || !act.place) return undefined
  const { place } = act
  if (act.on === 'edit' && it.controls?.covers(place)) {
    const needsPerson = !act.implied || (sandboxed && !isNamed('edit', place, it))
    if (needsPerson) return `${quoted(act)} controls what runs without asking.`
  }
  const opens = act.on === 'read' || sandboxed
  if (!opens || !isSecret(place, places) || isNamed('read', place, it)) return undefined
  return sandboxed && !isThere(act, place, places) ? undefined : `${quoted(act)} may hold secrets.`
}

/** In `grep process.env src` and `ls -l .env` no secret is opened, and the sandbox would stop it if one were. */
function isThere(use: FileUse, place: Place, places: Places): boolean {
  if (use.on === 'read' && !use.guessed) return true
  const stats = use.glance ? undefined : statOf(place.real)
  return stats !== undefined && (!stats.isDirectory() || isSecretFolder(place.real, places))
}

/** Whether an allow rule names this very file. */
export function isNamed(on: 'read' | 'edit', place: Place, { rules, places }: Case): boolean {
  return rules.allow.some((listed) => namesFiles(listed, on) && allows(listed.rule, { on, label: '', place }, places))
}

export function allowedBy(rules: Listed[], act: Act, places: Places): string | undefined {
  const found = rules.find(({ rule }) => allows(rule, act, places))
  return found && `The rule ${found.text} allows it.`
}

/** Models often open a line with a `cd` to the folder that they are in. The rest of the line decides. */
function isIdleStep(act: Act, { acts, places, sandboxed }: Case): boolean {
  const decides = (other: Act): boolean => other.on === 'execute' && other.line === act.line && !staysPut(other, places)
  return sandboxed && staysPut(act, places) && acts.some(decides)
}

function staysPut(act: Act, places: Places): boolean {
  if (act.on !== 'execute' || act.words.length !== 2 || act.words[0]?.text !== 'cd') return false
  const target = act.words[1]?.value
  return target === '.' || (target?.startsWith('/') === true && places.real(target) === places.cwd)
}
