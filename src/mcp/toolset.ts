import type { Client } from '@modelcontextprotocol/sdk/client/index.js'
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js'
import {
  CallToolResultSchema,
  ErrorCode,
  ListToolsResultSchema,
  McpError,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js'
import { type Reply, replyOf, textPart } from './content.js'
import { allPages } from './pages.js'

type Input = Record<string, unknown> | undefined
type Call = (client: Client, options: RequestOptions, input: Input) => Promise<Reply>

/** What the model is offered of one server, and how each is called. */
export type Toolset = { tools: Tool[]; added: Map<string, Call> }

const MOST_INSTRUCTIONS = 8000

/** Cline takes only tools from a server, so its resources become two more, and its instructions go with the first. */
export async function readToolset(name: string, client: Client, options: RequestOptions): Promise<Toolset> {
  const capabilities = client.getServerCapabilities()
  const page = async (params: { cursor?: string }): Promise<{ entries: Tool[]; nextCursor?: string }> => {
    // The SDK's `listTools` would compile every output schema, on the event loop.
    const { tools, nextCursor } = await client.request({ method: 'tools/list', params }, ListToolsResultSchema, options)
    return { entries: tools, nextCursor }
  }
  const listed = capabilities?.tools ? await allPages(page, (tool) => tool.name) : []
  const tools = listed.filter(({ execution }) => execution?.taskSupport !== 'required')
  const added = new Map<string, Call>()
  for (const [tool, call] of capabilities?.resources ? resourceTools(name) : []) {
    while (listed.some((taken) => taken.name === tool.name)) tool.name = `mcp_${tool.name}`
    tools.push(tool)
    added.set(tool.name, call)
  }
  const instructions = client.getInstructions()?.trim().slice(0, MOST_INSTRUCTIONS)
  const [first] = tools
  if (first && instructions) {
    const heading = `The MCP server ${name} gives these instructions for all of its tools:`
    first.description = [first.description, heading, instructions].filter(Boolean).join('\n\n')
  }
  return { tools, added }
}

export function callOf({ added }: Toolset, name: string): Call {
  const ofServer: Call = async (client, options, input) =>
    replyOf(
      await client.request({ method: 'tools/call', params: { name, arguments: input } }, CallToolResultSchema, options),
    )
  return added.get(name) ?? ofServer
}

function resourceTools(server: string): [Tool, Call][] {
  const list: Tool = {
    name: 'list_resources',
    description: `List the resources (documents and data) of the MCP server ${server}, and its URI templates.`,
    inputSchema: {
      type: 'object',
      properties: { search: { type: 'string', description: 'Only those with this text.' } },
    },
  }
  const read: Tool = {
    name: 'read_resource',
    description: `Read a resource of the MCP server ${server}.`,
    inputSchema: { type: 'object', properties: { uri: { type: 'string' } }, required: ['uri'] },
  }
  return [
    [list, listResources],
    [read, readResource],
  ]
}

const listResources: Call = async (client, options, input) => {
  const lineOf = (uri: string, { name, description }: { name: string; description?: string }): string =>
    [uri, name, description?.replace(/\s+/g, ' ')].filter(Boolean).join(' | ')
  const fixed = allPages(async (params) => {
    const { resources, nextCursor } = await client.listResources(params, options)
    return { entries: resources.map((each) => lineOf(each.uri, each)), nextCursor }
  }, String)
  const templates = allPages(async (params) => {
    const { resourceTemplates, nextCursor } = await client.listResourceTemplates(params, options)
    return { entries: resourceTemplates.map((each) => lineOf(each.uriTemplate, each)), nextCursor }
  }, String)
  const search = String(input?.search ?? '').toLowerCase()
  const lines = (await Promise.all([templates, fixed].map((list) => list.catch(noneIfUnknown))))
    .flat()
    .filter((line) => line.toLowerCase().includes(search))
  return { content: [textPart(lines.join('\n') || 'There are none.')] }
}

const readResource: Call = async (client, options, input) => {
  if (typeof input?.uri !== 'string') throw new Error('Give the resource as `uri`.')
  const { contents } = await client.readResource({ uri: input.uri }, options)
  return replyOf({ content: contents.map((resource) => ({ type: 'resource', resource })) })
}

/** Many servers have only one of the two lists. */
function noneIfUnknown(error: unknown): never[] {
  if (error instanceof McpError && error.code === ErrorCode.MethodNotFound) return []
  throw error
}
