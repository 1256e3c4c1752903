import { useEffect, useEffectEvent, useState } from 'react'
import type { Attachment } from '../../protocol/events.js'
import { formatBytes, LIMITS } from '../../protocol/limits.js'
import { t } from '../text/language.js'
import { refusal } from '../text/problems.js'
import { isImage } from '../ui/files.js'

/** Refuses by count and size before reading. The server judges what the bytes are. */
export async function readFiles(added: File[], attached: number): Promise<Attachment[]> {
  if (attached + added.length > LIMITS.attachments) throw refusal(t.tooMany(LIMITS.attachments))
  return Promise.all(added.map(readFile))
}

function readFile(file: File): Promise<Attachment> {
  const { name, size, type: mediaType } = file
  const limit = isImage({ mediaType }) ? LIMITS.imageAttachmentBytes : LIMITS.textAttachmentBytes
  if (size > limit) throw refusal(t.tooBig(name, formatBytes(limit)))
  return new Promise((resolve, reject) => {
    const reader = new FileReader()
    reader.onload = () => resolve({ name, size, mediaType, data: String(reader.result).split(',')[1] ?? '' })
    reader.onerror = () => reject(refusal(t.unreadable(name)))
    reader.readAsDataURL(file)
  })
}

/** Takes files dropped anywhere on the page, and says whether some are being dragged over it. */
export function useFileDrop(onDrop: (files: File[]) => void): boolean {
  const [dragging, setDragging] = useState(false)
  const onDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files')) return
    event.preventDefault()
    setDragging(event.type === 'dragover')
    if (event.type === 'drop') onDrop([...event.dataTransfer.files])
  })
  useEffect(() => {
    const gone = new AbortController()
    for (const type of ['dragover', 'dragleave', 'drop'] as const)
      addEventListener(type, onDrag, { signal: gone.signal })
    return () => gone.abort()
  }, [])
  return dragging
}
