import { isMcpTool } from '../config/mcp-names.js'
import { parseRule, type Rule } from '../config/rules.js'
import { type Fit, fitsPieces, resembles, resemblesLine, spells, spellsLine } from './command-matching.js'
import { memo } from './memo.js'
import type { Places } from './places.js'
import { removedBy, runsItsInput } from './programs.js'
import type { Act, Command } from './vocabulary.js'

export type Listed = { text: string; rule: Rule }

const listedRule = memo((text): Listed => ({ text, rule: parseRule(text) }))

export function listed(texts: string[]): Listed[] {
  return texts.map((text) => listedRule(text))
}

/** A rule that allows is read narrowly. */
export function allows(rule: Rule, act: Act, places: Places): boolean {
  if (rule.refusesOnly) return false
  if (rule.on === 'line') return isShell(act) && act.line !== undefined && spellsLine(rule, act.line)
  if (rule.on === 'execute' && rule.words.length === 0) return isShell(act)
  if (rule.on !== 'execute' && rule.on !== 'wildcard') return fit(rule, act, places, false) === true
  if (act.on !== 'execute' || !spells(rule, act.words)) return false
  return rule.on === 'wildcard' || rule.prefix || !meansMoreThanItsWords(act, places)
}

/** A rule that denies or asks takes in other spellings too. `call` is all that the act's call does. */
export function stops(rule: Rule, act: Act, places: Places, call: Act[] = []): Fit {
  if (rule.on === 'execute' && rule.words.length === 0) return isShell(act)
  if (rule.on === 'execute' || rule.on === 'wildcard') return act.on === 'execute' && resembles(rule, act.words)
  if (rule.on !== 'line') return fit(rule, act, places, true)
  // The answer is the same for every act of a line, so its first gives it.
  if (!act.line || call.find(({ line }) => line === act.line) !== act) return false
  return resemblesLine(
    rule,
    act.line,
    call.filter((other) => other.on === 'execute'),
  )
}

/** It runs a script that is fed to it, or removes a path that is counted from another folder than the project's root. */
export function meansMoreThanItsWords({ words, fed, folders }: Command, places: Places): boolean {
  if (fed && runsItsInput(words)) return true
  const elsewhere = folders.some((folder) => folder === undefined || places.real(folder) !== places.project)
  return elsewhere && removedBy(words).some(({ text, value }) => !/^[/~]/.test(text) && !value?.startsWith('/'))
}

/** Whether an allow rule picks out files by name, as it must to open a secret or a protected file. */
export function namesFiles({ rule }: Listed, on: 'read' | 'edit'): boolean {
  return rule.on === on && !rule.refusesOnly && !/(^|\/)\*+\/?$/.test(rule.glob ?? '*')
}

function isShell(act: Act): boolean {
  return act.on === 'execute' || act.on === 'syntax'
}

function fit(rule: Rule, act: Act, places: Places, wide: boolean): Fit {
  switch (rule.on) {
    case 'read':
    case 'edit':
      if (act.on !== rule.on) return false
      if (!act.place) return !rule.glob && wide ? true : 'maybe'
      return !rule.glob || places.covers(rule.glob, act.place, wide)
    case 'fetch':
      if (act.on !== 'fetch') return false
      if (!rule.domain) return true
      return act.host === undefined ? 'maybe' : inDomain(act.host, rule.domain, wide)
    case 'skill':
    case 'think':
      if (act.on !== rule.on) return false
      if (!rule.name) return true
      return act.name === undefined ? 'maybe' : isNamed(act.name, rule.name)
    case 'mcp':
      return act.on === 'other' && isServersTool(act.label, rule.server, rule.tool, wide)
    case 'other':
      return act.on === 'other' || act.on === 'skill'
    case 'everything':
      return true
    default:
      return act.on === rule.on
  }
}

function inDomain(host: string, domain: string, wide: boolean): boolean {
  if (domain.startsWith('*.')) return host.endsWith(domain.slice(1))
  return host === domain || (wide && host.endsWith(`.${domain}`))
}

function isServersTool(name: string, server: string, tool: string | undefined, wide: boolean): boolean {
  if (!`${server}${tool}`.includes('*')) return isMcpTool(name, server, tool)
  const pieces = `${server}__${tool ?? '*'}`.replace(/[^\w*-]+/g, '_').split('*')
  const [, stem] = /^(.+)_[\da-f]{8}$/.exec(name) ?? []
  if (fitsPieces(pieces, name) || (stem !== undefined && fitsPieces(pieces, stem))) return true
  // Cline cuts a long name short, and what was cut may have fitted.
  return wide && stem?.length === 55 && stem.startsWith(pieces[0]?.slice(0, 55) ?? '')
}

/** Cline finds a skill whatever its case, and with or without a leading slash or a namespace. */
function isNamed(name: string, wanted: string): boolean {
  const plain = (text: string): string => text.trim().toLowerCase().replace(/^\/+/, '').replace(/[_ ]/g, '-')
  const spellings = (text: string): string[] => [plain(text), plain(text).replace(/^.*:(?!\*$)/s, '')]
  // A final `:*` or ` *` stands for arguments, or for all of a namespace.
  const patterns = [...spellings(wanted), ...spellings(wanted.replace(/[: ]\*$/, ''))]
  return patterns.some((pattern) => spellings(name).some((spelling) => fitsPieces(pattern.split('*'), spelling)))
}
