import { parse, parseDocument } from 'yaml'
import { isMapping } from '../../config/fields.js'

const LONGEST = 20_000
/** Fields that people write as free text, without the quotes that YAML wants around `Use when: …` or `*.ts`. */
const FREE_TEXT = /^((?!(?:name|disabled|enabled):)[\w-]+):[ \t]+(\S.*(?:\n[ \t]+\S.*)*)/gm

/** Splits a Markdown file. Throws if it has front matter that cannot be read, since that may say `disabled`. */
export function splitFrontMatter(source: string): { fields: Record<string, unknown>; body: string } {
  const text = source.replace(/\r\n?/g, '\n').trim()
  const [head, yaml = ''] = /^---[^\S\n]*\n(|.*?\n)---[^\S\n]*(?:\n|$)/s.exec(text) ?? []
  // A text may also open with a horizontal rule.
  if (!head || (yaml.trim() && !/^[ \t]*(\{|["']?[\w-]+["']? *:)/m.test(yaml))) return { fields: {}, body: text }
  if (yaml.length > LONGEST) throw new Error(`its front matter is over the limit of ${LONGEST} characters`)
  const fields: unknown = parse(parses(yaml) ? yaml : quoteFreeText(yaml), { logLevel: 'error' }) ?? {}
  if (!isMapping(fields)) throw new Error('its front matter is not a list of `key: value` lines')
  return { fields, body: text.slice(head.length).trim() }
}

function parses(yaml: string): boolean {
  const document = parseDocument(yaml, { prettyErrors: false })
  return !document.errors.length && !/^[\w-]+:[ \t]+\*/m.test(yaml)
}

function quoteFreeText(yaml: string): string {
  return yaml.replace(FREE_TEXT, (line, key: string, value: string) =>
    parses(line) ? line : `${key}: ${JSON.stringify(value.replace(/\s*\n\s*/g, ' ').trim())}`,
  )
}
