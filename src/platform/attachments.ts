import { isUtf8 } from 'node:buffer'
import { OneworksError } from '../protocol/errors.js'
import type { Attachment } from '../protocol/events.js'
import { formatBytes, LIMITS } from '../protocol/limits.js'
import type { Upload } from '../protocol/values.js'

/** The kinds of image that every provider takes, by their first bytes. */
const IMAGE_SIGNATURES: Record<string, RegExp> = {
  'image/png': /^89504e470d0a1a0a/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^474946383[79]61/,
  'image/webp': /^52494646.{8}57454250/,
}

/** Accepts what can reach a model, and refuses the rest with the reason. */
export function checkUploads(uploads: Upload[]): Attachment[] {
  if (uploads.length > LIMITS.attachments) {
    throw new OneworksError(
      'attachment_refused',
      `A prompt takes at most ${LIMITS.attachments} attachments.`,
      'Send fewer.',
    )
  }
  const totals = { images: 0, text: 0 }
  return uploads.map(({ name, data }) => {
    const given = Buffer.from(data, 'base64')
    const head = given.toString('hex', 0, 12)
    const utf16 = { fffe: 'utf-16le', feff: 'utf-16be' }[head.slice(0, 4)]
    const bytes = utf16 ? Buffer.from(new TextDecoder(utf16).decode(given)) : given
    const image = Object.entries(IMAGE_SIGNATURES).find(([, signature]) => signature.test(head))?.[0]
    if (!image && (!isUtf8(bytes) || bytes.includes(0) || head.startsWith('255044462d'))) {
      const message = `${name} is neither UTF-8 text nor a PNG, JPEG, GIF or WebP image, so no model would get it.`
      throw new OneworksError('attachment_refused', message, 'Convert it, or name its path in the prompt.')
    }
    const limit = image ? LIMITS.imageAttachmentBytes : LIMITS.textAttachmentBytes
    if (bytes.length > limit) {
      const message = `${name} is ${formatBytes(bytes.length)}; the limit for ${image ? 'an image' : 'text'} is ${formatBytes(limit)}.`
      throw new OneworksError('attachment_refused', message, 'Send a smaller file, or name its path in the prompt.')
    }
    const [kind, most] = image
      ? (['images', LIMITS.promptImageBytes] as const)
      : (['text', LIMITS.promptBytes] as const)
    // Base64 pads each file to a multiple of three bytes.
    totals[kind] += image ? Math.ceil(bytes.length / 3) * 3 : bytes.length
    if (totals[kind] > most) {
      const message = `With ${name}, the prompt has over ${formatBytes(most)} of attached ${kind}, which is the limit.`
      throw new OneworksError(
        'attachment_refused',
        message,
        'Send fewer or smaller files, or name their paths in the prompt.',
      )
    }
    return { name, mediaType: image ?? 'text/plain', size: bytes.length, data: bytes.toString('base64') }
  })
}

export function imagesIn(attachments: Attachment[] = []): Attachment[] {
  return attachments.filter(({ mediaType }) => mediaType.startsWith('image/'))
}

/** The prompt as the model reads it. Cline drops ACP's resource blocks, so text files are written into it. */
export function withTextFiles(text: string, attachments: Attachment[] = []): string {
  const files = attachments
    .filter(({ mediaType }) => mediaType === 'text/plain')
    .map(({ name, data }) => {
      const contents = new TextDecoder().decode(Buffer.from(data, 'base64'))
      return `<attached_file name=${JSON.stringify(name)}>\n${contents}\n</attached_file>`
    })
  return [text, ...files].filter(Boolean).join('\n\n')
}

/** Stored events are redacted as text, which cannot see into base64. */
export function redactTextFiles(attachments: Attachment[], redact: (text: string) => string): Attachment[] {
  return attachments.map((file) => {
    if (file.mediaType !== 'text/plain') return file
    return { ...file, data: Buffer.from(redact(Buffer.from(file.data, 'base64').toString())).toString('base64') }
  })
}
