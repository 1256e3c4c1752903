import { readFileSync, statSync } from 'node:fs'
import { basename } from 'node:path'
import { checkUploads } from '../platform/attachments.js'
import { ifExists } from '../platform/files.js'
import { OneworksError } from '../protocol/errors.js'
import { formatBytes, LIMITS } from '../protocol/limits.js'
import type { Upload } from '../protocol/values.js'

const LARGEST = Math.max(LIMITS.imageAttachmentBytes, LIMITS.textAttachmentBytes)

/** Refuses here what the server would, so that no session is made for a prompt that cannot be sent. */
export function readUploads(paths: string[] = []): Upload[] {
  const uploads = paths.map((path) => {
    const file = ifExists(() => statSync(path))
    if (!file?.isFile())
      throw new OneworksError(
        'attachment_refused',
        `${path} ${file ? 'is not a file' : 'does not exist'}.`,
        'Check the path after --attach.',
      )
    if (file.size > LARGEST) {
      const message = `${path} is ${formatBytes(file.size)}; no attachment may be over ${formatBytes(LARGEST)}.`
      throw new OneworksError('attachment_refused', message, 'Send a smaller file, or name its path in the prompt.')
    }
    return { name: basename(path), data: readFileSync(path, 'base64') }
  })
  checkUploads(uploads)
  return uploads
}
