import { resolve } from 'node:path'
import { kindOf } from './assets/folders.js'

const WORD_JOINER = '\u2060'
const MENTION = /(?<!\S)@(\S+)/g

/**
 * Cline reads the file behind each `@path` in a prompt without asking. It may do so only for a mention that is in
 * `typed`, the part that the person wrote, and that `mayRead` accepts. Elsewhere an invisible character before the `@`
 * keeps it from doing so, and the words stay as they were. `withheld` names the typed mentions that were refused.
 */
export function guardMentions(
  prompt: string,
  cwd: string,
  mayRead: (path: string) => boolean,
  typed = prompt,
): { prompt: string; withheld: string[] } {
  const meant = new Set(Array.from(typed.matchAll(MENTION), ([, word = '']) => fileName(word)))
  const withheld: string[] = []
  const blocks = new Map<string, boolean>()
  const mustBlock = (name: string): boolean => {
    const path = resolve(cwd, name.replaceAll('\\', '/'))
    if (kindOf(path) !== 'file') return false
    if (!meant.has(name)) return true
    if (mayRead(path)) return false
    withheld.push(name)
    return true
  }
  const guarded = prompt.replace(MENTION, (mention, word: string) => {
    const name = fileName(word)
    if (!blocks.has(name)) blocks.set(name, mustBlock(name))
    return blocks.get(name) ? WORD_JOINER + mention : mention
  })
  return { prompt: guarded, withheld }
}

/** Cline drops opening quotes and closing punctuation. */
function fileName(word: string): string {
  let end = word.length
  while (end > 0 && '),.:;!?`\'"'.includes(word.charAt(end - 1))) end -= 1
  return word.slice(0, end).replace(/^[(`'"]+/, '')
}
