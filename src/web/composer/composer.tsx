import { ArrowUp, ListEnd, MessageSquareText, Paperclip, Square, X } from 'lucide-react'
import { type ReactNode, useEffect, useRef } from 'react'
import { ownCommandIn } from '../../protocol/view/prompt-token.js'
import { attempt, useAction } from '../state/requests.js'
import { useStore } from '../state/store.js'
import type { Prompt } from '../state/turns.js'
import { baseName } from '../text/format.js'
import { t } from '../text/language.js'
import { IconButton } from '../ui/buttons.js'
import { FileChip } from '../ui/files.js'
import type { Suggestion } from '../ui/suggestions.js'
import { readFiles, useFileDrop } from './attachments.js'
import { type Contents, type Draft, isBlank, textOf } from './draft.js'
import { PromptField } from './prompt-field.js'
import { Recovery } from './recovery.js'

/** `moveTo` is the folder that was chosen in place of one that is gone. */
export type Sending = { queue?: boolean; moveTo?: string }
/** What Enter does with the text. */
export type Purpose = 'send' | 'steer' | 'deny' | 'answer'
type Props = {
  draft: Draft
  cwd: string
  session?: string
  purpose?: Purpose
  /** False until the settings beside the button are known. */
  ready?: boolean
  movable?: boolean
  commands?: Suggestion[]
  /** Resolves to `'text only'` if it had no use for the attachments, which then stay. */
  onSend: (prompt: Prompt, how: Sending) => Promise<'text only' | undefined>
  /** Called once the draft has been cleared of what was sent. */
  onSent: () => void
  onStartTyping: () => void
  /** Present while a turn runs. */
  onStop?: () => void
  children: ReactNode
}

const NO_COMMANDS: Suggestion[] = []

export function Composer(props: Props): ReactNode {
  const { draft, cwd, session, purpose = 'send', ready = true, movable, commands = NO_COMMANDS, onStop } = props
  const contents = useStore(draft)
  const { text, files } = contents
  const command = ownCommandIn(text)
  const sending = useAction()
  // An error is about the prompt and the folder as they were.
  useEffect(sending.dismiss, [contents, cwd])
  const picker = useRef<HTMLInputElement>(null)
  const last = useRef<{ turnId: string; contents: Contents; how: Sending }>(null)
  const canSend = ready && !isBlank(contents) && !sending.busy

  const deliver = async (how: Sending): Promise<void> => {
    // Sending the same again after a lost reply reuses its id, and so starts no second turn.
    const turnId = last.current?.contents === contents ? last.current.turnId : crypto.randomUUID()
    last.current = { turnId, contents, how }
    const attachments = files.length ? files.map(({ name, data }) => ({ name, data })) : undefined
    const taken = await props.onSend(
      { turnId, text: textOf(contents), typed: text.trim() ? text.length : 0, attachments, command },
      how,
    )
    last.current = null
    draft.remove({ ...contents, ...((taken || command) && { files: [] }), ...(command && { comments: [] }) })
    props.onSent()
  }
  const send = (how: Sending): unknown => canSend && sending.run(() => deliver(how))
  const attach = (added: File[]): void =>
    attempt(readFiles(added, files.length).then((read) => draft.change({ files: [...draft.value.files, ...read] })))
  const dragging = useFileDrop(attach)
  const type = (next: string): void => {
    if (!text) props.onStartTyping()
    draft.change({ text: next })
  }

  return (
    <>
      <Recovery
        problem={sending.problem}
        cwd={cwd}
        movable={movable}
        onRetry={(moveTo) => send({ ...last.current?.how, moveTo })}
        onDismiss={sending.dismiss}
      />
      <div className={`composer${dragging ? ' dragging' : ''}${command ? ' shell' : ''}`}>
        <Enclosures draft={draft} contents={contents} />
        <PromptField
          text={text}
          cwd={cwd}
          session={session}
          placeholder={t.placeholders[purpose]}
          commands={commands}
          onChange={type}
          onFiles={attach}
          onSend={send}
          onStop={onStop}
        />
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
          {props.children}
          <span className="grow" />
          {purpose !== 'send' && canSend && !command && (
            <IconButton
              icon={ListEnd}
              label={t.queue}
              aria-keyshortcuts="Alt+Enter"
              onClick={() => send({ queue: true })}
            />
          )}
          {onStop && <IconButton look="plain" className="round stop" icon={Square} label={t.stop} onClick={onStop} />}
          <IconButton
            look="primary"
            className="round"
            icon={ArrowUp}
            label={t.sendAs[command ? 'run' : purpose]}
            disabled={!canSend}
            onClick={() => send({})}
          />
        </div>
      </div>
    </>
  )
}

/** The attachments and the comments on a diff that go with the text. */
function Enclosures({ draft, contents: { files, comments } }: { draft: Draft; contents: Contents }): ReactNode {
  if (!files.length && !comments.length) return null
  return (
    <div className="row wrap files">
      {files.map((file, index) => (
        <FileChip key={index} file={file}>
          <IconButton
            icon={X}
            label={t.removeNamed(file.name)}
            onClick={() => draft.change({ files: files.toSpliced(index, 1) })}
          />
        </FileChip>
      ))}
      {comments.map(({ path, line, text }, index) => (
        <span key={index} className="file-chip" title={text}>
          <MessageSquareText /> <small>{[baseName(path), line].filter(Boolean).join(':')}</small>
          <span className="clip">{text}</span>
          <IconButton
            icon={X}
            label={t.removeNamed(text)}
            onClick={() => draft.change({ comments: comments.toSpliced(index, 1) })}
          />
        </span>
      ))}
    </div>
  )
}
