import { isDeepStrictEqual } from 'node:util'
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/sdk/types.js'
import { formatBytes, LIMITS } from '../protocol/limits.js'

/** An image is in Cline's own shape, with `mediaType` for MCP's `mimeType`. */
export type Part = { type: 'text'; text: string } | { type: 'image'; data: string; mediaType: string }
export type Reply = { content: Part[]; isError?: boolean }

const IMAGE_TYPES = /^image\/(png|jpeg|gif|webp)$/
const TEXT_TYPES = /^text\/|[/+](json|xml|yaml)$/

export const textPart = (text: string): Part => ({ type: 'text', text })

/** A tool's result as text and images, which is all that a model is sent. Anything else would reach it as base64. */
export function replyOf({ content, structuredContent, isError }: CallToolResult): Reply {
  const parts = content.map(partOf)
  const repeated = parts.some((part) => part.type === 'text' && isJsonOf(part.text, structuredContent))
  if (structuredContent && !repeated) parts.push(textPart(JSON.stringify(structuredContent)))
  return { content: parts, ...(isError && { isError }) }
}

export function partOf(block: ContentBlock): Part {
  if (block.type === 'text') return textPart(block.text)
  if (block.type === 'resource_link')
    return textPart([`Resource ${block.uri}`, block.name, block.description].filter(Boolean).join(': '))
  if (block.type !== 'resource') return binaryPart(block.data, block.mimeType)
  const { resource } = block
  return 'text' in resource ? textPart(resource.text) : binaryPart(resource.blob, resource.mimeType)
}

function binaryPart(base64: string, declared = 'application/octet-stream'): Part {
  const bytes = Buffer.from(base64, 'base64')
  const mimeType = declared
    .toLowerCase()
    .replace(/\s*;.*/, '')
    .replace('/jpg', '/jpeg')
  const leftOut = (why: string): Part => textPart(`[${formatBytes(bytes.length)} of ${mimeType} left out: ${why}]`)
  if (TEXT_TYPES.test(mimeType)) return textPart(bytes.toString())
  if (!IMAGE_TYPES.test(mimeType)) return leftOut('only text and PNG, JPEG, GIF or WebP images can be shown')
  if (bytes.length > LIMITS.imageAttachmentBytes)
    return leftOut(`the limit is ${formatBytes(LIMITS.imageAttachmentBytes)}, so ask for a smaller image`)
  // Encoded anew, since Cline refuses base64 that has line breaks or lacks its padding.
  return { type: 'image', data: bytes.toString('base64'), mediaType: mimeType }
}

function isJsonOf(text: string, value: unknown): boolean {
  try {
    return value !== undefined && isDeepStrictEqual(JSON.parse(text), value)
  } catch {
    return false
  }
}
