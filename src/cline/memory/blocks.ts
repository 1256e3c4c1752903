import { mapPaced } from '../../platform/pacer.js'
import type { NativeMessage } from '../native-sessions.js'

/** A part of one of Cline's messages. Fields that we do not know are carried along. */
export type Block = { type?: string; text?: string; name?: string; input?: unknown; content?: unknown; data?: string }

/** What a provider charges for an image, in bytes of text. */
const IMAGE_BYTES = 5000
const BASE64 = /^[A-Za-z0-9+/=]{1000}/
const sizes = new WeakMap<NativeMessage, number>()

export function blocksOf({ content }: NativeMessage): Block[] {
  return content as Block[]
}

/** Cline stores a provider's error as a message of the model's. */
export function isReply({ role, metadata }: NativeMessage): boolean {
  return role === 'assistant' && metadata?.displayRole !== 'error'
}

/** About how many bytes of text a request spends on these. */
export async function sizeOf(messages: NativeMessage[]): Promise<number> {
  return (await mapPaced(messages, sizeOfOne)).reduce((sum, bytes) => sum + bytes, 0)
}

/** A compaction asks about each message several times. */
export function sizeOfOne(message: NativeMessage): number {
  const asText = (key: string, value: unknown): unknown =>
    key === 'data' && typeof value === 'string' && BASE64.test(value) ? ' '.repeat(IMAGE_BYTES) : value
  const size = sizes.get(message) ?? 30 + Buffer.byteLength(JSON.stringify(message.content, asText))
  sizes.set(message, size)
  return size
}

/** The start and the end of a text, within about `bytes`. */
export function clip(text: string, bytes: number): string {
  const size = Buffer.byteLength(text)
  if (size <= bytes) return text
  const half = Math.floor((text.length * bytes) / size / 2)
  return `${text.slice(0, half)}\n[… cut to save room …]\n${text.slice(text.length - half)}`.toWellFormed()
}

/** A copy of a JSON value with each string clipped. Images and signatures stay whole. */
export function clipStrings<T>(value: T, bytes: number): T {
  const whole = /^(data|signature|id|tool_use_id|name|type|mediaType)$/
  return JSON.parse(
    JSON.stringify(value, (key, entry) => (typeof entry === 'string' && !whole.test(key) ? clip(entry, bytes) : entry)),
  )
}
