import type { ReactNode } from 'react'
import { api } from '../state/api.js'
import { t } from '../text/language.js'
import { refusal } from '../text/problems.js'
import type { Suggestion } from './suggestions.js'
import { TextDialog } from './text-dialog.js'

export async function suggestFolders(text: string): Promise<Suggestion[]> {
  const { completions } = await api.findFolders({ text })
  return completions.map((folder) => ({ value: folder.replace(/\/?$/, '/') }))
}

type Props = { initial: string; onSave: (folder: string) => unknown; onClose: () => void }

/** Gives only a folder that exists, as an absolute path. */
export function FolderDialog({ initial, onSave, onClose }: Props): ReactNode {
  const save = async (text: string): Promise<unknown> => {
    const { folder } = await api.findFolders({ text })
    if (!folder) throw refusal(t.noSuchFolder(text))
    return onSave(folder)
  }
  return (
    <TextDialog
      title={t.folder}
      label={t.folderHint}
      initial={initial}
      required
      maxLength={4096}
      suggest={suggestFolders}
      onSave={save}
      onClose={onClose}
    />
  )
}
