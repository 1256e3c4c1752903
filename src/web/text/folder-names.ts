/** The shortest end of each path that no other shares: `shop`, or `work/api` and `play/api`. */
export function distinctNames(folders: Iterable<string>): Map<string, string> {
  const paths = [...new Set(folders)].map((folder) => ({ folder, parts: folder.split(/[\\/]/).filter(Boolean) }))
  const names = new Map<string, string>()
  for (let length = 1; names.size < paths.length; length++) {
    const ends = paths.map(({ parts }) => parts.slice(-length).join('/'))
    const uses = new Map<string, number>()
    for (const end of ends) uses.set(end, (uses.get(end) ?? 0) + 1)
    paths.forEach(({ folder, parts }, index) => {
      const end = ends[index] as string
      if (names.has(folder)) return
      if (end && uses.get(end) === 1) names.set(folder, end)
      else if (length >= parts.length) names.set(folder, folder)
    })
  }
  return names
}
