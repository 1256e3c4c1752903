import type { NativeMessage } from '../native-sessions.js'
import { blocksOf } from './blocks.js'

/** In base64. Cline sends 8 MiB of images at most, oldest first, so a full memory would hide each new screenshot. */
const KEPT_BYTES = 5 << 20
const GONE = { type: 'text', text: '[An earlier image was here.]' }

/** Takes the oldest images out of tool results, in place, until newer ones have room. Returns whether any went. */
export function dropOldImages(messages: NativeMessage[]): boolean {
  let [bytes, dropped] = [0, false]
  for (const block of messages.flatMap(blocksOf).reverse()) {
    const parts: { type?: string; data?: string }[] = Array.isArray(block.content) ? block.content : [block]
    for (const [index, part] of [...parts.entries()].reverse()) {
      if (part?.type !== 'image') continue
      bytes += part.data?.length ?? 0
      if (bytes <= KEPT_BYTES || block.type !== 'tool_result') continue
      parts[index] = GONE
      dropped = true
    }
  }
  return dropped
}
