import { readFileSync, realpathSync, statSync } from 'node:fs'
import { parse } from 'yaml'
import * as z from 'zod'
import { formatBytes, LIMITS } from '../../protocol/limits.js'

/** A skill or a rule. */
export type Instructions = { name?: string; description?: string; disabled?: boolean; body: string }

const FrontMatter = z
  .object({ name: z.string().trim(), description: z.string(), disabled: z.boolean(), enabled: z.boolean() })
  .partial()
  .nullable()

/** Throws an error whose message says what is wrong. Cline would skip such a file in silence. */
export function readInstructions(file: string): Instructions {
  const stats = statSync(file)
  // A link in a cloned project must not send some other file of the user's to the model.
  if (!stats.isFile() || !/\.md$/i.test(realpathSync(file))) throw new Error('it is not a Markdown file')
  if (stats.size > LIMITS.configBytes) throw new Error(`it is over the limit of ${formatBytes(LIMITS.configBytes)}`)
  const text = new TextDecoder().decode(readFileSync(file))
  const [head = '', yaml = ''] = /^---\r?\n(.*?)\r?\n---(?:\r?\n|$)/s.exec(text) ?? []
  const { data, error } = FrontMatter.safeParse(parse(yaml, { logLevel: 'error' }))
  if (error) throw new Error(`its front matter is wrong: ${z.prettifyError(error).replace(/^✖ |\n\s*→/g, '')}`)
  const body = text.slice(head.length).trim()
  if (!body) throw new Error('it has no instructions')
  return { name: data?.name, description: data?.description, disabled: data?.disabled ?? data?.enabled === false, body }
}

/** The front matter is JSON, which is YAML too, so no name or body can break it. */
export function writeInstructions({ body, ...frontMatter }: Instructions): string {
  return `---\n${JSON.stringify(frontMatter)}\n---\n${body}\n`
}
