import { ArrowUp, Paperclip, Square, X } from 'lucide-react'
import { type ReactNode, useRef } from 'react'
import type { Upload } from '../../protocol/values.js'
import { attempt, useAction } from '../state/requests.js'
import { t } from '../text/language.js'
import { IconButton } from '../ui/buttons.js'
import { FileChip } from '../ui/files.js'
import { useFileDrop, withFiles } from './attachments.js'
import { useDraft } from './draft.js'
import { PromptField } from './prompt-field.js'
import { Recovery } from './recovery.js'

export type Prompt = { turnId: string; text: string; attachments?: Upload[] }
type Props = {
  /** Names the draft. */
  owner: string
  cwd: string
  onSend: (prompt: Prompt) => Promise<unknown>
  onStartTyping: () => void
  /** Present while a turn runs. */
  onStop?: () => void
  onMove?: (cwd: string) => void
  children: ReactNode
}

export function Composer({ owner, cwd, onSend, onStartTyping, onStop, onMove, children }: Props): ReactNode {
  const { text, files, setText, setFiles } = useDraft(owner)
  const sending = useAction()
  const field = useRef<HTMLTextAreaElement>(null)
  const picker = useRef<HTMLInputElement>(null)
  const unconfirmed = useRef<{ turnId: string; text: string; files: unknown }>(null)
  const canSend = Boolean(text.trim() || files.length) && !sending.busy

  const deliver = async (): Promise<void> => {
    // Sending the same again after a lost reply reuses its id, and so starts no second turn.
    const last = unconfirmed.current
    const turnId = last?.text === text && last.files === files ? last.turnId : crypto.randomUUID()
    unconfirmed.current = { turnId, text, files }
    await onSend({
      turnId,
      text,
      attachments: files.length ? files.map(({ name, data }) => ({ name, data })) : undefined,
    })
    unconfirmed.current = null
    const now = field.current?.value ?? text
    setText(now.startsWith(text) ? now.slice(text.length) : now)
    setFiles([])
  }
  const send = (): unknown => canSend && sending.run(deliver)
  const attach = (added: File[]): void => attempt(withFiles(files, added).then(setFiles))
  const dragging = useFileDrop(attach)
  const type = (next: string): void => {
    if (!text) onStartTyping()
    setText(next)
  }

  return (
    <>
      <Recovery problem={sending.problem} cwd={cwd} onRetry={send} onMove={onMove} />
      <div className={dragging ? 'composer dragging' : 'composer'}>
        {files.length > 0 && (
          <div className="row wrap files">
            {files.map((file, index) => (
              <FileChip key={index} file={file}>
                <IconButton
                  icon={X}
                  label={t.removeNamed(file.name)}
                  onClick={() => setFiles(files.toSpliced(index, 1))}
                />
              </FileChip>
            ))}
          </div>
        )}
        <PromptField ref={field} text={text} onChange={type} onFiles={attach} onSend={send} onStop={onStop} />
        <div className="row controls">
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={({ target }) => {
              attach([...(target.files ?? [])])
              target.value = ''
            }}
          />
          <IconButton icon={Paperclip} label={t.attach} onClick={() => picker.current?.click()} />
          {children}
          <span className="grow" />
          {onStop && <IconButton look="plain" className="round stop" icon={Square} label={t.stop} onClick={onStop} />}
          <IconButton
            look="primary"
            className="round"
            icon={ArrowUp}
            label={onStop ? t.queue : t.send}
            disabled={!canSend}
            onClick={send}
          />
        </div>
      </div>
    </>
  )
}
