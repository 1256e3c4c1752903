import { InvalidArgumentError } from 'commander'

const LONGEST_NAME = 200
/** Just under the longest delay that a timer takes. */
const MOST_SECONDS = 2_000_000

export function count(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number above zero.')
  return Number(text)
}

export function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Give a port from 0 to 65535.')
  return Number(text)
}

export function seconds(text: string): number {
  if (Number(text) > 0 && Number(text) <= MOST_SECONDS) return Number(text)
  throw new InvalidArgumentError(`Give a number of seconds above zero, and at most ${MOST_SECONDS}.`)
}

/** An unset shell variable leaves a flag with an empty value or, unquoted, with the next flag as its value. */
export function value(text: string): string {
  if (!text.trim()) throw new InvalidArgumentError('It is empty.')
  if (/^--?[a-z]/i.test(text)) throw new InvalidArgumentError('That is a flag: the value before it is missing.')
  return text
}

/** `.` and `..` cannot be a segment of the API's paths. */
export function reference(text: string): string {
  if (/^\.{0,2}$/.test(text.trim())) throw new InvalidArgumentError('A session is known by its id or its name.')
  return text
}

export function sessionName(text: string): string {
  if (text.length > LONGEST_NAME || /\p{Cc}|^\s*\.\.?\s*$/u.test(text)) {
    throw new InvalidArgumentError(`Give one line of at most ${LONGEST_NAME} characters, other than "." or "..".`)
  }
  return value(text)
}

export const collect = (text: string, earlier: string[] = []): string[] => [...earlier, text]
export const collectValues = (text: string, earlier?: string[]): string[] => collect(value(text), earlier)
