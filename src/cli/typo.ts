import { distance } from 'fastest-levenshtein'
import { OneworksError } from '../protocol/errors.js'

/** A mistyped command must not become a prompt, which would cost money and could change files. */
export function refuseTypo(word: string, commands: string[]): void {
  const letters = (text: string): string => [...text].sort().join('')
  const typed = word.toLowerCase()
  const meant = commands.find((name) => {
    const edits = distance(typed, name)
    return edits <= (name.length > 6 ? 2 : name.length > 2 ? 1 : 0) || (edits === 2 && letters(typed) === letters(name))
  })
  if (!meant) return
  const hint = `To send it as a prompt, put -- before it: oneworks -- ${word}`
  throw new OneworksError('usage', `There is no command "${word}". Did you mean "oneworks ${meant}"?`, hint)
}
