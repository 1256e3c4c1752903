/** For looking at files and processes that others may remove, replace or close to us at any moment. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action()
  } catch {
    return undefined
  }
}
