import { closest } from 'fastest-levenshtein'
import type { HostApi } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import { type OperationName, ROUTES, type Route } from '../protocol/routes.js'

type Operation = (input: unknown, signal?: AbortSignal) => unknown

/** A misspelt option, if it were ignored, could leave a session with more rights than its caller meant. */
export function refuseUnknown<T extends object>(options: T, known: readonly (keyof T & string)[]): void {
  if (typeof options !== 'object' || options === null) throw new OneworksError('usage', 'Options must be an object.')
  const names: string[] = [...known]
  const [unknown] = Object.entries(options).find(([name, value]) => value !== undefined && !names.includes(name)) ?? []
  if (unknown === undefined) return
  const nearest = names.length ? ` The nearest valid one is "${closest(unknown.slice(0, 100), names)}".` : ''
  throw new OneworksError(
    'usage',
    `There is no option "${unknown}".${nearest}`,
    `The options are: ${names.join(', ') || 'none'}.`,
  )
}

/** Checks each input against its operation's schema, so that both clients refuse the same things in the same words. */
export function validated(api: HostApi): HostApi {
  // Loaded by the first call, so that importing the library stays cheap.
  let schemas: Promise<typeof import('../protocol/operations.js')> | undefined
  const check = async (name: OperationName, input: unknown = {}): Promise<unknown> => {
    schemas ??= import('../protocol/operations.js')
    const schema = (await schemas).OPERATIONS[name].input
    refuseUnknown(input as Record<string, unknown>, Object.keys(schema.shape))
    const { data, error } = schema.safeParse(input)
    if (!error) return data
    const faults = error.issues.slice(0, 5).map(({ path, message }) => `${path.join('.')}: ${message}`)
    throw new OneworksError('usage', faults.join('; '))
  }
  const entries = (Object.entries(api) as [OperationName, Operation][]).map(([name, operation]) => {
    const call: Operation = async (input, signal) => operation(await check(name, input), signal)
    const stream: Operation = async function* (input, signal) {
      yield* operation(await check(name, input), signal) as AsyncIterable<unknown>
    }
    return [name, (ROUTES[name] as Route).stream ? stream : call]
  })
  return Object.fromEntries(entries)
}
