import { basename } from 'node:path'
import { isMcpTool } from '../config/mcp-names.js'
import type { Rule } from '../config/rules.js'
import type { Act, Word } from './context.js'
import type { Places } from './places.js'
import { isOption, programOf } from './wrappers.js'

/** `maybe`: it depends on something that is only known once the call runs. */
export type Fit = boolean | 'maybe'

/** A rule that allows is read narrowly. A `wide` reading, for one that denies or asks, takes in other spellings too. */
export function fit(rule: Rule, act: Act, places: Places, wide: boolean): Fit {
  switch (rule.on) {
    case 'execute':
      if (rule.words.length === 0) return act.on === 'execute' || act.on === 'syntax'
      if (act.on !== 'execute') return false
      return wide ? resembles(rule.words, rule.prefix, act.words) : spells(rule.words, rule.prefix, act.words) === true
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
      if (act.on !== 'skill') return false
      if (!rule.name) return true
      return act.name === undefined ? 'maybe' : skillId(act.name) === skillId(rule.name)
    case 'mcp':
      return act.on === 'other' && isMcpTool(act.label, rule.server, rule.tool)
    case 'other':
      return act.on === 'other' || act.on === 'skill'
    default:
      return act.on === rule.on
  }
}

function spells(wanted: string[], prefix: boolean, words: Word[]): Fit {
  for (const [index, word] of (prefix ? words.slice(0, wanted.length) : words).entries()) {
    if (word.value === undefined) return 'maybe'
    if (word.value !== wanted[index]) return false
  }
  return words.length >= wanted.length
}

/** The program may be in any folder, its options anywhere and in any order, and other options may come between. */
function resembles([name = '', ...wanted]: string[], prefix: boolean, words: Word[]): Fit {
  const program = programOf(words)
  if (program === undefined) return 'maybe'
  if (program !== basename(name).toLowerCase()) return false
  const args = words.slice(1)
  if (!prefix) return spells(wanted, false, args)

  const [options, operands] = [true, false].map((option) => wanted.filter((word) => /^-./.test(word) === option))
  const found = (guess: boolean): boolean => {
    const open = guess && args.some(({ value }) => value === undefined)
    return (
      leadsWith(operands ?? [], args, guess) && (open || (options ?? []).every((option) => hasOption(args, option)))
    )
  }
  return found(false) || (found(true) && 'maybe')
}

function leadsWith(operands: string[], args: Word[], guess: boolean): boolean {
  let next = 0
  for (const [index, word] of args.entries()) {
    if (next === operands.length || (guess && word.value === undefined)) return true
    if (word.value === operands[next]) next++
    else if (!isOption(word) && !isOption(args[index - 1])) return false
  }
  return next === operands.length
}

function hasOption(args: Word[], option: string): boolean {
  const values = args.map(({ value }) => value ?? '')
  if (values.some((value) => value === option || value.startsWith(`${option}=`))) return true
  const letters = values.filter((value) => /^-\w+$/.test(value)).join('')
  return /^-\w+$/.test(option) && [...option].every((letter) => letters.includes(letter))
}

function inDomain(host: string, domain: string, wide: boolean): boolean {
  if (domain.startsWith('*.')) return host.endsWith(domain.slice(1))
  return host === domain || (wide && host.endsWith(`.${domain}`))
}

/** Cline finds a skill whatever its case, and with or without a leading slash or a namespace. */
function skillId(name: string): string {
  return name
    .trim()
    .toLowerCase()
    .replace(/^.*:|^\/+/s, '')
}
