import { LIMITS } from '../../protocol/limits.js'
import type { NativeMessage } from '../native-sessions.js'
import { type Block, blocksOf } from './blocks.js'

/** In base64. Cline sends 8 MiB of images at most, oldest first, so a full memory would hide each new screenshot. */
const KEPT_BYTES = 5 << 20
const GONE = { type: 'text', text: '[An earlier image was here.]' }

/** Takes the oldest images out of tool results, in place, until newer ones have room. Returns whether any went. */
export function dropOldImages(messages: NativeMessage[]): boolean {
  return dropPast(KEPT_BYTES, messages, ({ type }) => type === 'tool_result')
}

/** Takes out, in place, the oldest images of any kind, which would otherwise keep the newest from the model. */
export function dropImagesOverTheLimit(messages: NativeMessage[]): void {
  dropPast((LIMITS.promptImageBytes * 4) / 3, messages, () => true)
}

function dropPast(keptBytes: number, messages: NativeMessage[], mayGo: (block: Block) => boolean): boolean {
  let [bytes, dropped] = [0, false]
  for (const blocks of messages.map(blocksOf).reverse())
    for (const [place, block] of [...blocks.entries()].reverse()) {
      const parts: Block[] = Array.isArray(block.content) ? block.content : blocks
      for (const index of parts === blocks ? [place] : [...parts.keys()].reverse()) {
        if (parts[index]?.type !== 'image') continue
        bytes += parts[index].data?.length ?? 0
        if (bytes <= keptBytes || !mayGo(block)) continue
        parts[index] = GONE
        dropped = true
      }
    }
  return dropped
}
