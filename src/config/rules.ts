import { closest } from 'fastest-levenshtein'
import { OneworksError } from '../protocol/errors.js'
import { type CommandRule, commandRule } from './command-rules.js'

/**
 * A permission rule. An omitted pattern covers the whole tool. A rule that `refusesOnly` is wider here than where its
 * form comes from, so it counts in a deny or ask list and grants nothing.
 */
export type Rule = { refusesOnly?: true } & (
  | CommandRule
  | { on: 'read' | 'edit'; glob?: string }
  | { on: 'fetch'; domain?: string }
  | { on: 'skill' | 'think'; name?: string }
  | { on: 'mcp'; server: string; tool?: string }
  | { on: 'search' | 'other' | 'web-search' | 'images' | 'question' | 'jobs' | 'everything' | 'nothing' }
)

/** Our name first, then the ACP kind, Cline's tool names and the names that other hosts use. */
const NAMES = {
  execute: 'Bash execute run_commands',
  read: 'Read read read_files NotebookRead',
  edit: 'Edit edit editor apply_patch Write MultiEdit NotebookEdit delete move',
  fetch: 'WebFetch fetch fetch_web_content',
  search: 'Search search search_codebase Grep Glob LS',
  skill: 'Skill skills SlashCommand',
  think: 'Agent think spawn_agent Task',
  'web-search': 'WebSearch web_search',
  images: 'ImageGeneration image_generation',
  question: 'AskUserQuestion ask_question',
  jobs: 'jobs BashOutput KillShell KillBash TaskOutput TaskStop',
  other: 'other',
  everything: '*',
  // Claude Code's tools that have no counterpart here: there is nothing to allow, and nothing to deny.
  nothing: `TodoWrite TodoRead TaskCreate TaskGet TaskList TaskUpdate EnterPlanMode ExitPlanMode exit_plan_mode
    EnterWorktree ExitWorktree CronCreate CronDelete CronList LSP Monitor PowerShell SendMessage TeamCreate TeamDelete
    ToolSearch MCPSearch`,
}
const TARGETS = new Map(
  Object.entries(NAMES).flatMap(([on, names]) =>
    names.split(/\s+/).map((name) => [name, on as keyof typeof NAMES] as const),
  ),
)
const MCP_RESOURCE_TOOLS = /^(ListMcpResources|ReadMcpResource)(Tool)?$/
/** Claude Code's `Tool(parameter:value)`. Read as a command or a name, it would match nothing. */
const BY_PARAMETER =
  /^(command|description|timeout|run_in_background|dangerouslyDisableSandbox|model|isolation|subagent_type):(?!\*$)/

export function parseRule(text: string): Rule {
  const invalid = (fault: string): OneworksError =>
    new OneworksError('config_invalid', `The rule ${JSON.stringify(text)} ${fault}`)

  const [, name, written] = /^([^()\s]+)(?:\((.*)\))?$/s.exec(text.trim()) ?? []
  if (!name) throw invalid('is not of the form Tool or Tool(pattern), such as Bash(npm test:*).')
  const pattern = written?.trim()
  if (pattern === '') throw invalid(`has empty brackets. Write ${name} to cover the whole tool.`)
  const whole = !pattern || pattern === '*' || pattern === ':*' || pattern === '*:*'

  const on = TARGETS.get(name)
  if (!on) {
    const [, server, tool] = /^mcp__(.+?)(?:__(?:\*|(.+)))?$/.exec(name) ?? []
    if (server && whole) return { on: 'mcp', server, ...(tool && { tool }) }
    if (MCP_RESOURCE_TOOLS.test(name)) return { on: 'mcp', server: '*', tool: '*resource*', refusesOnly: true }
    if (/^mcp|__/i.test(name)) throw invalid('is no MCP rule. Write mcp__SERVER or mcp__SERVER__TOOL.')
    throw invalid(`names no tool. Did you mean ${closest(name, [...TARGETS.keys()])}?`)
  }
  if (on === 'nothing') return { on }
  if (whole) {
    if (on === 'execute') return { on, words: [], prefix: true }
    if (on === 'everything') return { on, refusesOnly: true }
    return pattern === '*' && (on === 'read' || on === 'edit') ? { on, glob: pattern } : { on }
  }
  if (BY_PARAMETER.test(pattern)) throw invalid(`names a parameter. Write ${name} or ${name}(pattern).`)

  switch (on) {
    case 'execute':
      return commandRule(pattern)
    case 'read':
    case 'edit':
    case 'search': {
      if (pattern.startsWith('!')) throw invalid('cannot be negated. Put the exception in the ask or deny list.')
      const glob = pattern
        .replace(/^(file_path|notebook_path|path):\s*/, '')
        .replace(/^\/\/+/, '/')
        .replace(/^\$(HOME|\{HOME\})(?=\/|$)/, '~')
      if (glob.endsWith(':*')) throw invalid(`takes a glob, such as ${name}(src/**); :* is for commands.`)
      return on === 'search' ? { on: 'read', glob, refusesOnly: true } : { on, glob }
    }
    case 'fetch': {
      if (pattern === 'domain:*') return { on }
      const [, wildcard = '', host] = /^domain:\s*(\*\.)?([^\s/:*@?#]+|\[[\da-f:]+\])$/i.exec(pattern) ?? []
      const domain = host && hostOf(`http://${host}`)
      if (domain) return { on, domain: wildcard + domain }
      throw invalid('must name a host, such as WebFetch(domain:example.com) or WebFetch(domain:*.example.com).')
    }
    case 'skill':
    case 'think':
      return { on, name: pattern }
    case 'web-search':
      // The provider runs the search, so its words cannot be checked.
      return { on, refusesOnly: true }
    default:
      throw invalid(`takes no pattern. Write ${name}.`)
  }
}

/** A URL's host in its one spelling: lower case, ASCII, with no final dot. */
export function hostOf(url: string): string | undefined {
  return URL.canParse(url) ? new URL(url).hostname.replace(/\.$/, '') : undefined
}
