const MOST_PAGES = 1000
const MOST_ENTRIES = 10_000

/**
 * Reads a list to its end, with each entry once. A cursor that comes round again ends it, and so does a page that only
 * repeats earlier entries, as from a server that ignores cursors.
 */
export async function allPages<T>(
  page: (params: { cursor?: string }) => Promise<{ entries: T[]; nextCursor?: string }>,
  keyOf: (entry: T) => string,
): Promise<T[]> {
  const found = new Map<string, T>()
  const cursors = new Set<string>()
  for (let params = {}; cursors.size < MOST_PAGES && found.size <= MOST_ENTRIES; ) {
    const { entries, nextCursor } = await page(params)
    const before = found.size
    for (const entry of entries) if (!found.has(keyOf(entry))) found.set(keyOf(entry), entry)
    if (!nextCursor || cursors.has(nextCursor) || (entries.length && found.size === before)) return [...found.values()]
    cursors.add(nextCursor)
    params = { cursor: nextCursor }
  }
  throw new Error(`Its list goes on past ${MOST_PAGES} pages or ${MOST_ENTRIES} entries`)
}
