import { distance } from 'fastest-levenshtein'
import { OneworksError } from '../protocol/errors.js'

/** What other tools call these commands. Such a word may well begin a prompt, so it counts only when it stands alone. */
const KNOWN_ELSEWHERE = new Map([
  ['login', 'auth login'],
  ['logout', 'auth logout'],
  ['resume', '--resume'],
  ['sessions', 'list'],
  ['status', 'server status'],
  ['version', '--version'],
])

/** No other command takes two more words, so `compare these files` is a prompt and no mistyped `compact`. */
const TAKE_MORE_WORDS = ['search', 'history', 'config', 'adapter', 'auth', 'mcp']

/** A mistyped command must not become a prompt, which would cost money and could change files. */
export function refuseTypo(word: string, commands: string[], rest: string[]): void {
  const letters = (text: string): string => [...text].sort().join('')
  const typed = word.toLowerCase()
  const alone = rest.every((arg) => arg.startsWith('-'))
  const sentence = rest.length > 1 && rest.slice(0, 2).every((arg) => !arg.startsWith('-'))
  const similar = commands.find((name) => {
    if (sentence && !TAKE_MORE_WORDS.includes(name)) return false
    const edits = distance(typed, name)
    return edits <= (name.length > 6 ? 2 : name.length > 2 ? 1 : 0) || (edits === 2 && letters(typed) === letters(name))
  })
  const meant = similar ?? (alone ? KNOWN_ELSEWHERE.get(typed) : undefined)
  if (!meant) return
  const hint = `To send it as a prompt, put -- before it: oneworks -- ${word}`
  throw new OneworksError('usage', `There is no command "${word}". Did you mean "oneworks ${meant}"?`, hint)
}
