import { statSync } from 'node:fs'
import { resolve } from 'node:path'

const WORD_JOINER = '\u2060'

/**
 * Cline reads the file behind each `@path` in a prompt without asking. Where `mayRead` refuses, an invisible character
 * before the `@` keeps it from doing so, and the words stay as they were.
 */
export function guardMentions(
  prompt: string,
  cwd: string,
  mayRead: (path: string) => boolean,
): { prompt: string; withheld: string[] } {
  const withheld = new Set<string>()
  const guarded = prompt.replace(/(?<!\S)@(\S+)/g, (mention, word: string) => {
    const name = fileName(word)
    const path = resolve(cwd, name.replaceAll('\\', '/'))
    if (!isFile(path) || mayRead(path)) return mention
    withheld.add(name)
    return WORD_JOINER + mention
  })
  return { prompt: guarded, withheld: [...withheld] }
}

/** Cline drops opening quotes and closing punctuation. */
function fileName(word: string): string {
  let end = word.length
  while (end > 0 && '),.:;!?`\'"'.includes(word.charAt(end - 1))) end -= 1
  return word.slice(0, end).replace(/^[(`'"]+/, '')
}

function isFile(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false
  } catch {
    // Any word can follow an @, also one that is too long or odd to be a path.
    return false
  }
}
