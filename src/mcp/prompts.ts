import type { Client } from '@modelcontextprotocol/sdk/client/index.js'
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js'
import type { Prompt } from '@modelcontextprotocol/sdk/types.js'
import { OneworksError } from '../protocol/errors.js'
import { partOf } from './content.js'
import { allPages } from './pages.js'

/** How a name is typed in `/server:prompt`. */
export const typedName = (name: string): string => name.replace(/[\s/]+/g, '-')

export async function listPrompts(client: Client, options: RequestOptions): Promise<Prompt[]> {
  if (!client.getServerCapabilities()?.prompts) return []
  const page = async (params: { cursor?: string }): Promise<{ entries: Prompt[]; nextCursor?: string }> => {
    const { prompts, nextCursor } = await client.listPrompts(params, options)
    return { entries: prompts, nextCursor }
  }
  return allPages(page, ({ name }) => name)
}

/** Such as `<topic> [depth]`. */
export function argumentsHint(prompt: Prompt): string {
  return (prompt.arguments ?? []).map(({ name, required }) => (required ? `<${name}>` : `[${name}]`)).join(' ')
}

/** Such as `/docs:explain <topic> [depth]`. */
export function usageOf(server: string, prompt: Prompt): string {
  return `/${typedName(server)}:${typedName(prompt.name)} ${argumentsHint(prompt)}`.trimEnd()
}

/** The text of the prompt that a person asked for. `line` is what they typed after its name. */
export async function fetchPrompt(
  { server, typed, line }: { server: string; typed: string; line: string },
  client: Client,
  options: RequestOptions,
): Promise<string> {
  const prompts = await listPrompts(client, options)
  const prompt = prompts.find(({ name }) => typedName(name) === typed)
  if (!prompt) {
    const hint = prompts.length ? `It has ${prompts.map((each) => usageOf(server, each)).join(', ')}.` : 'It has none.'
    throw new OneworksError('usage', `The MCP server ${server} has no prompt named ${typed}.`, hint)
  }
  const { values, rest } = argumentsOf(prompt, line)
  const missing = prompt.arguments?.find(({ name, required }) => required && !values.has(name))
  if (missing) throw new OneworksError('usage', `The prompt needs ${missing.name}.`, `Type ${usageOf(server, prompt)}.`)
  const { messages } = await client.getPrompt({ name: prompt.name, arguments: Object.fromEntries(values) }, options)
  const texts = messages.map(({ role, content }) => {
    const part = partOf(content)
    const text = part.type === 'text' ? part.text : '[An image was left out.]'
    return role === 'user' ? text : `Assistant: ${text}`
  })
  return [...texts, rest].filter(Boolean).join('\n\n')
}

/** `name=value` names an argument. Other words fill those that are left, in order, and the last takes all the rest. */
export function argumentsOf(prompt: Prompt, line: string): { values: Map<string, string>; rest: string } {
  const names = (prompt.arguments ?? []).map(({ name }) => name)
  const values = new Map<string, string>()
  const words: string[] = []
  const unquoted = (word: string): string => word.replace(/^"([^"]*)"$/, '$1')
  for (const word of line.match(/(?:"[^"]*"|\S)+/g) ?? []) {
    const name = names.find((each) => word.startsWith(`${each}=`))
    if (name) values.set(name, unquoted(word.slice(name.length + 1)))
    else words.push(word)
  }
  const open = names.filter((name) => !values.has(name))
  for (const [index, name] of open.entries())
    if (words.length)
      values.set(name, unquoted(words.splice(0, index === open.length - 1 ? words.length : 1).join(' ')))
  return { values, rest: words.join(' ') }
}
