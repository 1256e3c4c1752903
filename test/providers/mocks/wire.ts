import { createHash } from 'node:crypto'
import type { ModelReply } from '../../../src/scripted-model/script.js'

export type MockReply = ModelReply & {
  /** Stop before the provider says that the reply is over: with a clean end, a cut connection, or an error event. */
  breakOff?: 'end' | 'cut' | 'error'
  /** Search the web first, as the provider itself. */
  search?: string
  /** Leave the token counts out. */
  uncounted?: boolean
  /** Send no byte until this settles. */
  after?: Promise<unknown>
  /** Answer with exactly this. */
  raw?: { status: number; body: unknown; headers?: Record<string, string> }
}

export type Call = { id: string; name: string; input: unknown }
/** A reply with all that a wire needs to stream it. */
export type Said = Omit<MockReply, 'text' | 'tools'> & { text: string[]; calls: Call[]; inputTokens: number }

/** What a request says, whatever its format. */
export type Heard = {
  model: string
  system: string
  tools: string[]
  /** Tools that the provider would run by itself. */
  providerTools: string[]
  /** The fields that ask for an effort, or undefined. */
  effort: unknown
  messages: { role: 'user' | 'assistant' | 'tool'; text: string }[]
}

/** One provider's API. Each server has its own, since it remembers what it signed and cached. */
export type Wire = {
  /** The part of `baseUrl` after the host. */
  base: string
  path: RegExp
  keyHeader: string
  contentType: string
  /** Throws a `Rejection` for what the real service rejects. */
  hear(body, url: URL, headers): Heard
  /** `ending` is the part that says that the reply is over. */
  stream(said: Said, body): { frames: (string | Buffer)[]; ending: (string | Buffer)[]; overloaded: string | Buffer }
  error(status: number, message: string): unknown
  /** The real service's answer to a request of `tokens`, or undefined where it would cut the request short. */
  tooLong(tokens: number, window: number, body): MockReply | undefined
  list?(models: string[], window: number, path: string): unknown
}

export class Rejection extends Error {}

export function need(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Rejection(message)
}

export function onlyFields(object: object, allowed: string, where = '') {
  for (const field of Object.keys(object)) {
    need(allowed.split(' ').includes(field), `${where}${field}: Extra inputs are not permitted`)
  }
}

/** The rules for a tool that all the services share. */
export function checkTools(tools: { name: string; schema }[]) {
  for (const { name, schema } of tools) {
    need(/^[a-zA-Z0-9_-]{1,64}$/.test(name), `Invalid tool name ${name}`)
    need(schema?.type === 'object', `The schema of ${name} must have the type "object"`)
    need(!(schema.anyOf ?? schema.oneOf ?? schema.allOf), `The schema of ${name} has a union at the top level`)
    JSON.stringify(schema, (_, part) => {
      need(part?.type !== 'array' || part.items, `An array in the schema of ${name} is missing items`)
      return part
    })
  }
  need(new Set(tools.map(({ name }) => name)).size === tools.length, 'Tool names must be unique')
  return tools.map(({ name }) => name)
}

export function checkPairs(calls: string[], results: string[]) {
  need(calls.toSorted().join() === results.toSorted().join(), `The calls [${calls}] have the results [${results}]`)
}

/** Every mock bills this much reasoning and this much other output for each reply. */
export const BILLED = { reasoning: 400, visible: 100 }

export const tokensIn = (value: unknown) => Math.ceil(JSON.stringify(value).length / 4)
export const hash = (value: unknown) => createHash('sha256').update(JSON.stringify(value)).digest('base64')
export const sse = (data: object, name?: string) => `${name ? `event: ${name}\n` : ''}data: ${JSON.stringify(data)}\n\n`
export const halves = (text: string) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)]
export const textOf = (content) =>
  typeof content === 'string' ? content : (content ?? []).map((part) => part.text ?? '').join('')
