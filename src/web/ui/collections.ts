export type Branch<T> = { node: T; depth: number }

/** Puts each node after its parent. One whose parent is absent, or which is its own ancestor, stands at the top. */
export function nest<T>(nodes: T[], idOf: (node: T) => string, parentOf: (node: T) => string | null): Branch<T>[] {
  const ids = new Set(nodes.map(idOf))
  const children = groupBy(nodes, (node) => (ids.has(parentOf(node) ?? '') ? parentOf(node) : null))
  const placed = new Map<T, Branch<T>>()
  const place = (node: T, depth: number): void => {
    if (placed.has(node)) return
    placed.set(node, { node, depth })
    for (const child of children.get(idOf(node)) ?? []) place(child, depth + 1)
  }
  for (const node of [...(children.get(null) ?? []), ...nodes]) place(node, 0)
  return [...placed.values()]
}

export function groupBy<T, K>(values: T[], keyOf: (value: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>()
  for (const value of values) {
    const key = keyOf(value)
    if (groups.has(key)) groups.get(key)?.push(value)
    else groups.set(key, [value])
  }
  return groups
}

export function toggled<T>(members: ReadonlySet<T>, value: T): Set<T> {
  const next = new Set(members)
  if (!next.delete(value)) next.add(value)
  return next
}
