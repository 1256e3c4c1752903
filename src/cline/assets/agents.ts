import { join } from 'node:path'
import type { Catalog } from './catalog.js'
import { entriesOf } from './folders.js'
import { idOf, summaryOf } from './instructions.js'
import { declaredNames } from './native-files.js'

/** `tools` holds Cline's names. Omitted: all of them. */
export type AgentDefinition = {
  name: string
  description: string
  systemPrompt: string
  tools?: string[]
  model?: string
}

export function agentDefinitions(catalog: Catalog): AgentDefinition[] {
  const agents = new Map<string, AgentDefinition>()
  for (const source of catalog.agents()) {
    const agent = catalog.read('agent', source)
    if (!agent || agent.disabled) continue
    const { body: systemPrompt, tools, model } = agent
    const name = agent.name || source.name.replace(/\.\w+$/, '')
    agents.set(idOf(name), {
      name,
      description: summaryOf(agent),
      systemPrompt,
      tools: tools?.flatMap(toolsMeantBy),
      model,
    })
  }
  return [...agents.values()]
}

const LONGEST_NAME = 64

/** Cline's names for the tools that it makes of the definitions in a workspace root. Equal names get a number. */
export function nativeAgentTools(root: string): string[] {
  const tools = new Set<string>()
  for (const name of entriesOf(join(root, '.cline/agents')).flatMap((file) => declaredNames(file) ?? [])) {
    const first = toolName(name)
    let tool = first
    for (let count = 2; tools.has(tool); count++) tool = `${first.slice(0, LONGEST_NAME - `_${count}`.length)}_${count}`
    tools.add(tool)
  }
  return [...tools]
}

/** A name that is too long is cut, and ends in its 32-bit FNV-1a hash. */
function toolName(name: string): string {
  const whole = `subagent_${
    name
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join('_') ?? 'agent'
  }`
  if (whole.length <= LONGEST_NAME) return whole
  const hash = name.split('').reduce((sum, unit) => Math.imul(sum ^ unit.charCodeAt(0), 0x01000193), 0x811c9dc5)
  const ending = `_${(hash >>> 0).toString(36).slice(0, 6)}`
  return whole.slice(0, LONGEST_NAME - ending.length) + ending
}

/** Cline takes these older names in a definition too. */
const OLDER_NAMES = {
  run_commands: ['bash', 'execute_command', 'list_files'],
  read_files: ['read_file'],
  search_codebase: ['search_files', 'list_code_definition_names'],
  skills: ['use_skill'],
  editor: ['apply_diff', 'replace_in_file', 'write_to_file', 'apply_patch'],
}

/** Which of the two edit tools a model gets is not the definition's to say. */
function toolsMeantBy(written: string): string[] {
  const name = written.trim().toLowerCase()
  const tool = Object.entries(OLDER_NAMES).find(([, older]) => older.includes(name))?.[0] ?? name
  return tool === 'editor' ? [tool, 'apply_patch'] : [tool]
}
