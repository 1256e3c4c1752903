import { type Document, isMap, isNode, isScalar, isSeq, parseDocument, visit } from 'yaml'
import { OneworksError, toProblem } from '../protocol/errors.js'
import { visit as visitJson } from './jsonc.js'

export type KeyPath = (string | number)[]

/** The text of a config file and what it parses to. One parser reads JSON and YAML, so both have line numbers. */
export type ConfigDocument = { file: string; text: string; tree: Document; value: unknown }

export function invalidConfig(place: string, cause: string, hint: string): OneworksError {
  return new OneworksError('config_invalid', `${place}: ${cause}`, hint)
}

export function isJson(file: string): boolean {
  return /\.json[c5]?$/i.test(file)
}

/** The parser searches all earlier aliases for each one. */
const MAX_ALIASES = 1000
const JSON_HINT = 'Mend the file: JSON has quoted keys and text, and commas between entries.'
const YAML_HINT = 'Mend the file: YAML has a plain space after each colon, and indents with spaces.'

export function parseConfig(file: string, source: string): ConfigDocument {
  // To YAML a lone CR is a line break. To the parser it is not, so a first comment would swallow the whole file.
  const text = source.replace(/\r(?!\n)/g, '\n')
  const refuse = (offset: number, cause: string, hint = 'Mend the file.'): OneworksError =>
    invalidConfig(placeAt(file, text, offset), cause, hint)
  const schema = isJson(file) ? 'json' : 'core'
  // The parser's own check for repeated keys takes quadratic time.
  const tree = parseDocument(isJson(file) ? withoutComments(text) : text, {
    schema,
    merge: true,
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: 'error',
  })
  const [error] = tree.errors
  if (error?.code === 'MULTIPLE_DOCS') throw refuse(error.pos[0], 'a config file holds only one document.')
  if (error)
    throw refuse(error.pos[0], `does not parse: ${error.message.slice(0, 200)}`, isJson(file) ? JSON_HINT : YAML_HINT)
  let aliases = 0
  try {
    visit(tree, {
      Alias(_, alias) {
        if (++aliases > MAX_ALIASES) throw refuse(startOf(alias) ?? 0, `the limit is ${MAX_ALIASES} aliases.`)
      },
      Map(_, { items }) {
        const seen = new Set<string>()
        for (const { key } of items) {
          if (seen.has(String(key))) throw refuse(startOf(key) ?? 0, `the key "${key}" appears twice.`)
          seen.add(String(key))
        }
      },
    })
    // The round trip refuses an alias that contains itself.
    return { file, text, tree, value: JSON.parse(JSON.stringify(tree.toJS() ?? {})) }
  } catch (error) {
    throw error instanceof OneworksError ? error : refuse(0, toProblem(error).message)
  }
}

/** Spaces stand in for each comment, so that every offset stays. */
export function withoutComments(json: string): string {
  let blanked = ''
  visitJson(json, {
    onComment(offset, length) {
      const comment = json.slice(offset, offset + length)
      // One that is never closed would hide the rest of the file.
      if (comment.startsWith('/*') && !comment.endsWith('*/')) return
      blanked += json.slice(blanked.length, offset) + comment.replace(/[^\r\n]/g, ' ')
    },
  })
  return blanked + json.slice(blanked.length)
}

/** `file:line` of a key, or of the nearest thing around it that the file holds. */
export function placeOf({ file, text, tree }: ConfigDocument, path: KeyPath): string {
  let node: unknown = tree.contents
  let offset = 0
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key) === step) : undefined
    node = isSeq(node) ? node.items[Number(step)] : pair?.value
    offset = startOf(pair?.key ?? node) ?? offset
  }
  return placeAt(file, text, offset)
}

function startOf(node: unknown): number | undefined {
  return isNode(node) ? node.range?.[0] : undefined
}

function placeAt(file: string, text: string, offset: number): string {
  return `${file}:${text.slice(0, offset).split('\n').length}`
}

export function valueAt(value: unknown, path: KeyPath): unknown {
  return path.reduce<unknown>(
    (parent, step) =>
      typeof parent === 'object' && parent && Object.hasOwn(parent, step) ? Reflect.get(parent, step) : undefined,
    value,
  )
}
