import { FileText } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Attachment, Image } from '../../protocol/events.js'
import { formatBytes } from '../../protocol/limits.js'
import { t } from '../text/language.js'

export const isImage = ({ mediaType }: { mediaType: string }): boolean => mediaType.startsWith('image/')

export function Picture({ image, name = t.image }: { image: Image; name?: string }): ReactNode {
  return <img className="picture" src={`data:${image.mediaType};base64,${image.data}`} alt={name} />
}

export function FileChip({ file, children }: { file: Attachment; children?: ReactNode }): ReactNode {
  return (
    <span className="file-chip">
      {isImage(file) ? <Picture image={file} name="" /> : <FileText />}
      <span className="clip">{file.name}</span> <small>{formatBytes(file.size)}</small>
      {children}
    </span>
  )
}
