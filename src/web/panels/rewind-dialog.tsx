import { type ReactNode, useState } from 'react'
import type { Attachment } from '../../protocol/events.js'
import type { Upload } from '../../protocol/values.js'
import { draftOf } from '../composer/draft.js'
import { api } from '../state/api.js'
import { t } from '../text/language.js'
import { ForceDialog } from '../ui/force-dialog.js'
import { announce } from './restored.js'

const SCOPES = ['both', 'conversation', 'files'] as const

/** The server judges again what the bytes are. */
const toAttachment = (upload: Upload): Attachment => ({ ...upload, mediaType: '', size: atob(upload.data).length })

type Props = { session: string; turnId: string; onClose: () => void }

export function RewindDialog({ session, turnId, onClose }: Props): ReactNode {
  const [what, setWhat] = useState<(typeof SCOPES)[number]>('both')
  const rewind = async (force: boolean): Promise<void> => {
    const result = await api.rewind({ session, turnId, what, force })
    draftOf(session).add({ text: result.text, files: result.attachments.map(toAttachment) })
    announce([t.rewound(result.files.length), result.forkId && t.keptAsFork].filter(Boolean).join('\n'), result)
  }
  return (
    <ForceDialog
      title={t.rewindTitle}
      confirm={t.rewindConfirm}
      overrule={{ code: 'clash', confirm: t.overwrite }}
      version={what}
      onConfirm={rewind}
      onClose={onClose}
    >
      <p className="muted">{t.rewindBody}</p>
      {SCOPES.map((scope) => (
        <label key={scope} className="row">
          <input type="radio" name="what" checked={what === scope} onChange={() => setWhat(scope)} />
          {t.rewindScopes[scope]}
        </label>
      ))}
    </ForceDialog>
  )
}
