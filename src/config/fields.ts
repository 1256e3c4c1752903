import { closest } from 'fastest-levenshtein'
import * as z from 'zod'

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** In YAML, a key whose entries are all commented out is null. It counts as omitted. */
function withoutEmptyKeys(value: unknown): unknown {
  return isMapping(value) ? Object.fromEntries(Object.entries(value).filter(([, entry]) => entry !== null)) : value
}

export function nearestKey(key: string, keys: string[]): string {
  return closest(key.slice(0, 100), keys)
}

/** A mapping of ours: an unknown key is an error. The `foreign` keys, which other programs read, are dropped. */
export function section<Shape extends z.ZodRawShape>(shape: Shape, foreign: string[] = []) {
  const error: z.core.$ZodErrorMap = (issue) =>
    issue.code === 'unrecognized_keys'
      ? `unknown key. The nearest valid key is "${nearestKey(issue.keys[0] ?? '', Object.keys(shape))}".`
      : undefined
  const blanks = Object.fromEntries(foreign.map((key) => [key, null]))
  const ours = (value: unknown): unknown => withoutEmptyKeys(isMapping(value) ? { ...value, ...blanks } : value)
  return z.preprocess(ours, z.strictObject(shape, { error }).partial())
}

/** A mapping shared with One Works: unknown keys are theirs, and are dropped. */
export function shared<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.preprocess(withoutEmptyKeys, z.object(shape).partial())
}

export const text = z.string().min(1, 'must not be empty.')
// A timer cannot wait longer than 2^31 ms.
export const seconds = z.number().positive().max(2_000_000)
export const enabled = z.boolean().describe('False leaves this entry out.')

const KINDS: Record<string, string> = {
  array: 'a list, such as [a, b]',
  object: 'a mapping of keys to values',
  record: 'a mapping of keys to values',
  string: 'text; put it in quotes',
  boolean: 'true or false',
  number: 'a number',
  int: 'a whole number',
}

/** Words for zod's own findings. None repeats the value, which may be a key pasted by mistake. */
export const explain: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === 'invalid_type') return `must be ${KINDS[issue.expected] ?? issue.expected}.`
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.join(', ')}.`
  if (issue.code === 'too_small') return `must be ${issue.inclusive ? 'at least' : 'above'} ${issue.minimum}.`
  if (issue.code !== 'too_big') return undefined
  return `must be at most ${issue.maximum}${issue.origin === 'string' ? ' characters' : ''}.`
}
