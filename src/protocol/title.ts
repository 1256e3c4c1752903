/** One line of at most `length` characters. */
export function titleOf(text: string, length = 80): string {
  const line = text.trimStart().slice(0, 400).replace(/\s+/g, ' ').trim()
  if (line.length <= length) return line
  const characters = [...line]
  return characters.length > length ? `${characters.slice(0, length - 1).join('')}…` : line
}
