import type { Problem } from '../../protocol/values.js'

/**
 * Whole sentences, in which `{1}` and `{2}` stand for the parts that vary. The first that fits is taken, so a longer
 * sentence stands before one that it contains.
 */
export type Sentences = [english: string, translated: string][]

/** How one language words what the server says, which is in English and written for a terminal. */
export type Glossary = {
  /** By code: what happened. */
  causes: Record<string, string>
  /** By code: what to do about it in the page. */
  steps: Record<string, string>
  /** For a code with no entry. Absent where the server's own words will do. */
  unknown?: string
  sentences?: Sentences
  phrases?: [english: RegExp, translated: string][]
}

/** `original` is there when `text` could not carry all that the server said. */
export type Worded = { text: string; original?: string }

/** The code of the page's own refusals, which are in its language already. */
export const OWN_CODE = 'page'

const FLAG = /[\s(`](--[a-z]|-[a-zA-Z]\b)/
const MAX_TRANSLATED = 2000
const lines = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join('\n')

/** Marks each name as code, for `Sentence`. */
export const code = (names: string[], between: string): string => names.map((name) => `\`${name}\``).join(between)

/** Leaves out the sentences that only a terminal could follow. */
export function withoutFlags(text: string): string {
  return text
    .split(/(?<=\.) /)
    .filter((sentence) => !FLAG.test(sentence))
    .join(' ')
}

export function wordProblem({ code, message, hint = '' }: Problem, glossary: Glossary): Worded {
  if (code === OWN_CODE) return { text: message }
  // Only a validator's refusal points at the API's description.
  if (hint.includes('/api/openapi.json')) return { text: glossary.causes.invalid_input as string }
  const [cause, step] = [glossary.causes[code], glossary.steps[code]]
  const usableHint = step ? '' : withoutFlags(hint)
  if (!glossary.unknown) return { text: lines(cause ?? message, step ?? usableHint) }
  const translated = translate(message, glossary)
  const original = lines(translated ? '' : message, usableHint)
  return { text: lines(translated ?? cause ?? glossary.unknown, step), ...(original && { original }) }
}

/** Undefined unless every sentence of `text` is known. `more` are sentences that only one part of the page needs. */
export function translate(text: string, glossary: Glossary, more: Sentences = []): string | undefined {
  if (!glossary.sentences || text.length > MAX_TRANSLATED) return undefined
  const sentences = [...more, ...glossary.sentences]
  const part = (english = ''): string =>
    (glossary.phrases ?? []).reduce((done, phrase) => done.replace(...phrase), english)
  let rest = text.trim()
  let result = ''
  while (rest) {
    const found = sentences.find(([english]) => patternOf(english).test(rest))
    const match = found && patternOf(found[0]).exec(rest)
    if (!found || !match) return undefined
    result += found[1].replace(/\{(\d)\}/g, (_, index: string) => part(match[Number(index)]))
    rest = rest.slice(match[0].length).trimStart()
  }
  return result || undefined
}

function patternOf(template: string): RegExp {
  const literals = template.split(/\{\d\}/).map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
  // What varies stays within its sentence, unless it is quoted.
  const varying = '((?:`[^`]*`|(?!\\. )[^`])+?)'
  // With no full stop after it, the last part runs to the end.
  const end = literals.at(-1) ? '' : `${literals.pop()}(.+)`
  return new RegExp(`^${literals.join(varying)}${end}(?=\\s|$)`, 's')
}
