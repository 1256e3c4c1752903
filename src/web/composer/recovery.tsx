import { X } from 'lucide-react'
import { lazy, type ReactNode, useState } from 'react'
import type { Problem } from '../../protocol/values.js'
import { launchFolder } from '../state/tab.js'
import { baseName } from '../text/format.js'
import { t } from '../text/language.js'
import { Button, IconButton } from '../ui/buttons.js'
import { FolderDialog } from '../ui/folder-dialog.js'
import { Deferred, ProblemNotice } from '../ui/messages.js'

const TrustDialog = lazy(async () => ({ default: (await import('./trust-dialog.js')).TrustDialog }))

type Props = {
  problem: Problem | null
  cwd: string
  /** Whether another folder can take the place of one that is gone. */
  movable?: boolean
  closable?: boolean
  onRetry: (moveTo?: string) => void
  onDismiss: () => void
}

/** Shows why a session would not start and, where the page can mend that, the way to do so. */
export function Recovery({ problem, cwd, movable, closable, onRetry, onDismiss }: Props): ReactNode {
  const [move, setMove] = useState<{ from: string; to: string }>()
  const [choosing, setChoosing] = useState(false)
  const target = move?.from === cwd ? move.to : undefined
  const moveTo = (to: string): void => {
    setMove({ from: cwd, to })
    onRetry(to)
  }
  if (problem?.code === 'trust_required')
    return (
      <Deferred meanwhile={null}>
        <TrustDialog cwd={target ?? cwd} onTrusted={() => onRetry(target)} onDecline={onDismiss} />
      </Deferred>
    )
  const close = closable && <IconButton icon={X} label={t.close} onClick={onDismiss} />
  if (problem?.code !== 'folder_missing' || !movable) return <ProblemNotice problem={problem}>{close}</ProblemNotice>
  const here = launchFolder.value
  return (
    <>
      <ProblemNotice problem={problem}>
        {here !== cwd && (
          <Button title={here} onClick={() => moveTo(here)}>
            {t.moveHere(baseName(here))}
          </Button>
        )}
        <Button onClick={() => setChoosing(true)}>{t.otherFolder}</Button>
        {close}
      </ProblemNotice>
      {choosing && (
        <FolderDialog
          initial={here}
          onSave={(folder) => {
            setChoosing(false)
            moveTo(folder)
          }}
          onClose={() => setChoosing(false)}
        />
      )}
    </>
  )
}
