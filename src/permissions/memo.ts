const MAX_ENTRIES = 5000

/** Keeps the results of a pure function. A server lives long, so they are all dropped when there are many. */
export function memo<T>(compute: (key: string) => T): (key: string) => T {
  const results = new Map<string, T>()
  return (key) => {
    if (!results.has(key)) {
      if (results.size >= MAX_ENTRIES) results.clear()
      results.set(key, compute(key))
    }
    return results.get(key) as T
  }
}
