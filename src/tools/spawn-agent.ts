import { OneworksError } from '../protocol/errors.js'
import type { ToolCall } from '../protocol/events.js'
import { LIMITS } from '../protocol/limits.js'
import { titleOf } from '../protocol/title.js'
import { delegations } from './inputs.js'
import { type Delegation, type HostTool, type ToolContext, type ToolOffer, withoutWrites } from './tool.js'

const AGENT = {
  task: { type: 'string', description: 'All that it needs to know: it does not see this conversation.' },
  systemPrompt: { type: 'string' },
  name: { type: 'string', description: 'A few words, shown to the user.' },
}

export const SPAWN_AGENT: ToolOffer = {
  name: 'spawn_agent',
  description: `Hand a task to a sub-agent that has your tools and rights, and wait for its report. Give agents in place of task to run up to ${LIMITS.agentsInACall} side by side.`,
  inputSchema: {
    type: 'object',
    properties: {
      ...AGENT,
      agents: { type: 'array', items: { type: 'object', properties: AGENT, required: ['task'] } },
    },
  },
}

/** The tool for one of the agent definitions. With our prefix, it stays within the 64 characters that providers take. */
export function agentTool(name: string): string {
  return `subagent_${name
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '_')
    .replace(/^_/, '')
    .slice(0, 40)}`
}

export function definedAgentOffer(name: string, description: string): ToolOffer {
  return {
    name: agentTool(name),
    description,
    inputSchema: { type: 'object', properties: { prompt: AGENT.task }, required: ['prompt'] },
  }
}

export const spawnAgent: HostTool = (call, context) => {
  const wanted = delegationsIn(call, context)
  return withoutWrites(call, async () => {
    const reports = await Promise.all(wanted.map((delegation) => context.delegate(call.callId, delegation)))
    const output = reports.map(({ text }, index) => (wanted.length > 1 ? `── ${wanted[index]?.name}\n${text}` : text))
    const status = reports.every(({ completed }) => completed) ? 'completed' : 'failed'
    return { status: context.signal.aborted ? 'interrupted' : status, output: output.join('\n\n') }
  })
}

function delegationsIn({ name: tool, input }: ToolCall, { agents }: ToolContext): Delegation[] {
  const given = delegations(input)
  if (given.length === 0 || given.length > LIMITS.agentsInACall)
    throw new OneworksError('usage', `Give a task, or from 1 to ${LIMITS.agentsInACall} agents with a task each.`)
  return given.map(({ name, task, systemPrompt }) => ({
    task,
    ...(agents.get(tool) ?? { name: titleOf(name || task, 40), systemPrompt: systemPrompt ?? undefined }),
  }))
}
