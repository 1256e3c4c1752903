/** The `@file` or `/command` that is being typed. `start` and `end` enclose it, with its sign. */
export type PromptToken = { kind: 'file' | 'command'; query: string; start: number; end: number }

/** A command opens the prompt. A mention opens a word, so that an e-mail address is none. */
export function tokenAt(text: string, caret: number): PromptToken | undefined {
  const before = text.slice(Math.max(caret - LONGEST_TOKEN, 0), caret)
  const word = before.split(/\s/).at(-1) as string
  const start = caret - word.length
  const end = caret + text.slice(caret).search(/\s|$/)
  if (word.length === LONGEST_TOKEN) return undefined
  if (word.startsWith('@')) return { kind: 'file', query: word.slice(1), start, end }
  if (start === 0 && /^\/[^/]*$/.test(word)) return { kind: 'command', query: word.slice(1), start, end }
  return undefined
}

const LONGEST_TOKEN = 500

/** Puts a file's path or a command's name in the token's place. */
export function completeToken(text: string, token: PromptToken, value: string): { text: string; caret: number } {
  // Cline ends a mention at a space, so such a path is only named, and the model reads the file itself.
  const word = token.kind === 'command' ? `/${value}` : /\s/.test(value) ? `"${value}"` : `@${value}`
  const head = `${text.slice(0, token.start)}${word} `
  return { text: head + text.slice(token.end).replace(/^ /, ''), caret: head.length }
}

/** The shell command in `!command`, which a person runs themselves. Undefined for any other prompt. */
export function ownCommandIn(text: string): string | undefined {
  return (text.startsWith('!') && text.slice(1).trim()) || undefined
}

/** Undefined for any other prompt, which may well begin with a path such as /etc/hosts. */
export function parseCommand(text: string): { name: string; argument: string } | undefined {
  const [, name, argument = ''] = /^\/([\p{L}\p{N}][\p{L}\p{N}_.:-]*)(?:\s+(.*))?$/su.exec(text.trimEnd()) ?? []
  return name ? { name, argument } : undefined
}
