import { expect } from 'vitest'

/** A request as a cache sees it: without the marks, and without the bracket that closes its messages. */
function cached({ raw }) {
  const unmarked = JSON.parse(raw, (key, value) =>
    key === 'cache_control' ? undefined : Array.isArray(value) ? value.filter((part) => !part?.cachePoint) : value,
  )
  const { messages, input, contents, ...rest } = unmarked
  return JSON.stringify([rest, ...(messages ?? input ?? contents)]).slice(0, -1)
}

/** Each request must begin with the whole of the one before it. */
export function expectOnlyAppended(requests) {
  const texts = requests.map(cached)
  for (const [index, text] of texts.slice(0, -1).entries()) expect(texts[index + 1].slice(0, text.length)).toBe(text)
}
