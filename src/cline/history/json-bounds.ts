import { LIMITS } from '../../protocol/limits.js'

const [QUOTE, BACKSLASH, OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET] = Buffer.from('"\\{}[]')

/**
 * Names the limit that a JSON text passes, if any. It runs before parsing, which for a few megabytes of brackets
 * would take gigabytes, and give a value too deep to be written out again.
 */
export function exceededBound(json: string): string | undefined {
  let depth = 0
  let objects = 0
  for (let index = 0; index < json.length; index++) {
    const code = json.charCodeAt(index)
    if (code === QUOTE) index = endOfString(json, index)
    else if (code === CLOSE_BRACE || code === CLOSE_BRACKET) depth--
    else if (code === OPEN_BRACE || code === OPEN_BRACKET) {
      if (++depth > LIMITS.historyArtifactDepth) return `is nested more than ${LIMITS.historyArtifactDepth} deep`
      if (++objects > LIMITS.historyArtifactObjects) return `holds more than ${LIMITS.historyArtifactObjects} objects`
    }
  }
  return undefined
}

function endOfString(json: string, start: number): number {
  for (let quote = json.indexOf('"', start + 1); quote !== -1; quote = json.indexOf('"', quote + 1)) {
    let backslashes = 0
    while (json.charCodeAt(quote - backslashes - 1) === BACKSLASH) backslashes++
    if (backslashes % 2 === 0) return quote
  }
  return json.length
}
