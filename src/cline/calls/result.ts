import type { Image } from '../../protocol/events.js'

export type ToolResult = { status: 'completed' | 'failed'; output: string; images?: Image[] }

const UNAVAILABLE = '[Image unavailable]'
/** What Cline leaves where it dropped an image. */
const PLACEHOLDER = /^\s*(\[(image( attached|:[^\]]*)?|media omitted[^\]]*)\]\s*)+$/i
const IMAGE_TYPES = /^image\/(png|jpeg|gif|webp)$/

/** Reads ACP's `rawOutput` or a stored result's `content`. Cline calls a tool completed whenever it returned at all. */
export function describeResult(rawOutput: unknown, failed: boolean): ToolResult {
  const images: Image[] = []
  let status: ToolResult['status'] = failed ? 'failed' : 'completed'

  const textOf = (value: unknown, labelled = false): string => {
    if (value == null) return ''
    if (typeof value === 'string') return PLACEHOLDER.test(value) ? UNAVAILABLE : value
    if (Array.isArray(value)) return lines(value.map((part) => textOf(part, value.length > 1)))
    const part = value as Record<string, unknown>
    if (part.success === false || part.isError === true) status = 'failed'

    if (typeof part.success === 'boolean' && 'query' in part) {
      const [result, error] = [textOf(part.result), textOf(part.error)]
      // A failed command's result already begins with its error.
      return lines([labelled ? `── ${part.query}` : '', result, result.includes(error) ? '' : error])
    }
    if (part.type === 'image') {
      const mediaType = String(part.mediaType ?? part.mimeType)
      if (typeof part.data !== 'string' || !part.data || !IMAGE_TYPES.test(mediaType)) return UNAVAILABLE
      images.push({ mediaType, data: part.data })
      return ''
    }
    if (typeof part.text === 'string') return textOf(part.text)
    if (part.type === 'file' || (Array.isArray(part.content) && part.content.length)) return textOf(part.content)
    if (part.type === 'resource') return textOf(part.resource)
    return typeof part.error === 'string' && status === 'failed' ? part.error : JSON.stringify(value)
  }

  const output = textOf(unwrapped(rawOutput))
  return { status, output, ...(images.length > 0 && { images }) }
}

function lines(texts: string[]): string {
  return texts
    .filter(Boolean)
    .map((text, index, all) => (index === all.length - 1 || text.endsWith('\n') ? text : `${text}\n`))
    .join('')
}

/** Cline stores a result that is one object as its JSON text. */
function unwrapped(output: unknown): unknown {
  if (typeof output !== 'string' || !output.startsWith('{"')) return output
  try {
    return JSON.parse(output)
  } catch {
    return output
  }
}
