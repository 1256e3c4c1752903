import { closest } from 'fastest-levenshtein'
import { OneworksError } from '../protocol/errors.js'

/** A misspelt name in an exclude flag would leave the thing switched on, so it is an error in both flags. */
export function checkNames(what: string, known: string[], named: string[]): void {
  const unknown = named.find((name) => !known.includes(name))
  if (unknown === undefined) return
  const hint = known.length ? `Did you mean ${closest(unknown, known)}?` : `This project has no ${what}s.`
  throw new OneworksError('usage', `There is no ${what} named ${JSON.stringify(unknown)}.`, hint)
}

/** An include list leaves out all that it does not name, and exclusion wins. */
export function isSelected(names: string[], include: string[] = [], exclude: string[] = []): boolean {
  const isIn = (list: string[]): boolean => names.some((name) => list.includes(name))
  return (include.length === 0 || isIn(include)) && !isIn(exclude)
}
