import { relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import type * as acp from '@agentclientprotocol/sdk'
import { OneworksError } from '../protocol/errors.js'
import type { Upload } from '../protocol/values.js'

export type Prompt = { text: string; attachments: Upload[] }

/**
 * What the editor sends of a file is attached, since it may not be saved yet. A link becomes a mention, which the host
 * reads only if the Read rules allow it.
 */
export function readPrompt(blocks: acp.ContentBlock[], cwd: string): Prompt {
  const attachments: Upload[] = []
  let text = ''
  for (const block of blocks) {
    let words = ''
    if (block.type === 'text') words = block.text
    else if (block.type === 'image') attachments.push({ name: `image ${attachments.length + 1}`, data: block.data })
    else if (block.type === 'resource_link') words = mentionOf(block.uri, cwd)
    else if (block.type === 'resource') {
      const { resource } = block
      const data = 'text' in resource ? Buffer.from(resource.text).toString('base64') : resource.blob
      words = nameOf(resource.uri, cwd).slice(-500)
      attachments.push({ name: words, data })
    } else throw new OneworksError('attachment_refused', 'Audio cannot be sent to the model.', 'Send text or an image.')
    text += /\S$/.test(text) && /^\S/.test(words) ? ` ${words}` : words
  }
  return { text, attachments }
}

/** A mention ends at the first space, so such a path is only named, and the model reads it with a tool. */
function mentionOf(uri: string, cwd: string): string {
  const name = nameOf(uri, cwd)
  return name === uri ? uri : /[\s#]/.test(name) ? JSON.stringify(name) : `@${name}`
}

/** A file's path, with the lines that a selection's fragment names. Any other address stays as it is. */
function nameOf(uri: string, cwd: string): string {
  if (!uri.startsWith('file:///')) return uri
  const path = fileURLToPath(uri)
  const inside = relative(cwd, path)
  return (inside && !inside.startsWith('..') ? inside : path) + new URL(uri).hash
}
