import * as z from 'zod'
import { decodeText, readSmallFile } from '../../config/text-file.js'
import { splitFrontMatter } from './front-matter.js'

/** A skill, a rule, a workflow or an agent definition. */
export type Instructions = {
  name?: string
  description?: string
  disabled?: boolean
  /** A rule: whether every request carries it. Undefined when the file does not say. */
  always?: boolean
  /** A rule: the files that it is about, in the words of One Works and Cursor, and in Cline's. */
  globs?: string[]
  paths?: string[]
  /** An agent: the tools that it may use, and its model. */
  tools?: string[]
  model?: string
  body: string
}

const words = z.union([z.string(), z.number()], 'must be text').transform((value) => String(value).trim())
const list = z.union([z.array(words), z.string().transform((text) => text.split(/\s*,\s*(?![^{]*\})/))])
const yesOrNo = z.union([z.boolean(), z.stringbool()], 'must be true or false')

const FrontMatter = z
  .object({
    name: words,
    description: words,
    disabled: yesOrNo,
    enabled: yesOrNo,
    always: yesOrNo,
    alwaysApply: yesOrNo,
    globs: list,
    paths: list,
    // A skill may use these names for something else.
    tools: list.catch([]),
    modelId: words,
  })
  .partial()

const REMEMBERED_FILES = 4000
const remembered = new Map<string, { bytes: Buffer; instructions: Instructions }>()

/** Throws an error whose message says what is wrong. The file is read every time, and parsed only if it changed. */
export function readInstructions(file: string): Instructions {
  const bytes = readSmallFile(file)
  const known = remembered.get(file)
  if (known?.bytes.equals(bytes)) return known.instructions
  const instructions = parseInstructions(decodeText(bytes))
  if (remembered.size >= REMEMBERED_FILES) remembered.clear()
  remembered.set(file, { bytes, instructions })
  return instructions
}

function parseInstructions(text: string): Instructions {
  const { fields, body } = splitFrontMatter(text)
  const given = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null && value !== ''))
  const { data, error } = FrontMatter.safeParse(given)
  if (error) throw new Error(`in its front matter, ${error.issues[0]?.path.join('.')} ${error.issues[0]?.message}`)
  const { modelId: model, enabled, disabled = enabled === false, alwaysApply, always = alwaysApply, ...rest } = data
  return { ...rest, disabled, always, model, body }
}

/** A line that says what the instructions are for. */
export function summaryOf({ description, body }: Instructions): string {
  const line = description || (/^[#\s]*(.*)/.exec(body)?.[1] ?? '')
  return line.replace(/\s+/g, ' ').slice(0, 300)
}

/** Cline ignores the case of a name. */
export function idOf(name: string): string {
  return name.trim().toLowerCase()
}
