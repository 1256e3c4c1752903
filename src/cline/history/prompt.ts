import type { Attachment } from '../../protocol/events.js'
import type { Block, Message } from './messages.js'

const MODE_NOTICE = /^\s*<mode_notice>[^<]*<\/mode_notice>/
const OPENING_TAG = /^\s*<(user_input|user_command)(?: mode="\w*"| slash="([^"]*)")?>/
const CONTINUATIONS = ['[TASK RESUMPTION]', 'The user approved switching to act mode.']

/** What the user typed. Only Cline's own outer wrappers go: the same tags inside a prompt are the user's text. */
export function unwrapPrompt(stored: string): string {
  let text = stored
  // A command may sit inside an input.
  for (let layer = 0; layer < 2; layer++) {
    text = text.replace(MODE_NOTICE, '')
    const [opening, tag, slash] = OPENING_TAG.exec(text) ?? []
    const end = text.lastIndexOf(`</${tag}>`)
    if (!opening || end === -1) break
    text = `${slash ? `/${slash} ` : ''}${text.slice(opening.length, end)}${text.slice(end + `</${tag}>`.length)}`
  }
  return text.trim()
}

export function textOf({ content }: Message): string {
  return content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n')
}

/** Whether Cline, and not a person, wrote this user message. */
export function isInjected({ metadata }: Message, text: string): boolean {
  return metadata?.userRunSpan === 0 || CONTINUATIONS.some((opening) => text.startsWith(opening))
}

/** Undefined for a block that is no attachment, and for an image whose data Cline did not keep. */
export function attachmentOf(block: Block): Attachment | undefined {
  if (block.type === 'file') return attachment(block.path, 'text/plain', Buffer.from(block.content).toString('base64'))
  if (block.type !== 'image' || !block.data || !block.mediaType) return undefined
  return attachment(block.mediaType.replace('/', '.'), block.mediaType, block.data)
}

function attachment(name: string, mediaType: string, data: string): Attachment {
  return { name, mediaType, size: Buffer.byteLength(data, 'base64'), data }
}
