import { closest } from 'fastest-levenshtein'
import { parse } from 'unbash'
import { OneworksError } from '../protocol/errors.js'
import { literalWord } from './shell-words.js'

/** A permission rule. An omitted pattern covers the whole tool. */
export type Rule =
  | { on: 'execute'; words: string[]; prefix: boolean }
  | { on: 'read' | 'edit'; glob?: string }
  | { on: 'fetch'; domain?: string }
  | { on: 'skill'; name?: string }
  | { on: 'mcp'; server: string; tool?: string }
  | { on: 'search' | 'think' | 'other' }

/** Our name first, then the ACP kind, Cline's tool names and the names that other hosts use. */
const NAMES = {
  execute: ['Bash', 'execute', 'run_commands'],
  read: ['Read', 'read', 'read_files'],
  edit: ['Edit', 'edit', 'editor', 'apply_patch', 'Write', 'delete', 'move'],
  fetch: ['WebFetch', 'fetch', 'fetch_web_content'],
  search: ['Search', 'search', 'search_codebase', 'Grep', 'Glob'],
  skill: ['Skill', 'skills'],
  think: ['Agent', 'think', 'spawn_agent'],
  other: ['other'],
}
const TARGETS = new Map(
  Object.entries(NAMES).flatMap(([on, names]) => names.map((name) => [name, on as keyof typeof NAMES] as const)),
)

export function parseRule(text: string): Rule {
  const invalid = (fault: string): OneworksError =>
    new OneworksError('config_invalid', `The rule ${JSON.stringify(text)} ${fault}`)

  const [, name, written] = /^([^()\s]+)(?:\((.*)\))?$/s.exec(text.trim()) ?? []
  if (!name) throw invalid('is not of the form Tool or Tool(pattern), such as Bash(npm test:*).')
  const pattern = written?.trim()
  if (pattern === '') throw invalid(`has empty brackets. Write ${name} to cover the whole tool.`)

  const on = TARGETS.get(name)
  if (!on) {
    const [, server, tool] = /^mcp__([^*]+?)(?:__(?:\*|([^*]+)))?$/.exec(name) ?? []
    if (server && !pattern) return { on: 'mcp', server, ...(tool && { tool }) }
    if (/^mcp|__/i.test(name)) throw invalid('is no MCP rule. Write mcp__SERVER or mcp__SERVER__TOOL.')
    throw invalid(`names no tool. Did you mean ${closest(name, [...TARGETS.keys()])}?`)
  }
  if (!pattern || pattern === '*') {
    if (on === 'execute') return { on, words: [], prefix: true }
    if (!pattern || (on !== 'read' && on !== 'edit')) return { on }
  }

  switch (on) {
    case 'execute': {
      const command = pattern.replace(/[: ]\*$/, '')
      const words = plainWords(command)
      if (words) return { on, words, prefix: command !== pattern }
      throw invalid('must name one command in plain words, with no wildcard but a final :*, such as Bash(npm test:*).')
    }
    case 'read':
    case 'edit':
      if (pattern.startsWith('!')) throw invalid('cannot be negated. Put the exception in the ask or deny list.')
      if (pattern.endsWith(':*')) throw invalid(`takes a glob, such as ${name}(src/**); :* is for commands.`)
      return { on, glob: pattern }
    case 'fetch': {
      const [, wildcard = '', host] = /^domain:(\*\.)?([^\s/:*@?#]+|\[[\da-f:]+\])$/i.exec(pattern) ?? []
      const domain = host && hostOf(`http://${host}`)
      if (domain) return { on, domain: wildcard + domain }
      throw invalid('must name a host, such as WebFetch(domain:example.com) or WebFetch(domain:*.example.com).')
    }
    case 'skill':
      return { on, name: pattern }
    default:
      throw invalid(`takes no pattern. Write ${name}.`)
  }
}

/** A URL's host in its one spelling: lower case, ASCII, with no final dot. */
export function hostOf(url: string): string | undefined {
  return URL.canParse(url) ? new URL(url).hostname.replace(/\.$/, '') : undefined
}

function plainWords(source: string): string[] | undefined {
  const { commands, errors } = parse(source)
  const command = commands[0]?.command
  if (errors?.length || command?.type !== 'Command' || command.end !== source.length) return undefined
  if (!command.name || command.prefix.length || command.redirects.length) return undefined
  const words = [command.name, ...command.args].map(literalWord)
  return words.every((word) => word !== undefined) ? words : undefined
}
