import { Download, Ellipsis, GitFork, Pencil, Power, Trash2 } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { toHtml } from '../../protocol/export/html.js'
import { toMarkdown } from '../../protocol/export/markdown.js'
import { Transcript } from '../../protocol/transcript.js'
import type { Session } from '../../protocol/values.js'
import { discardDraft } from '../composer/draft.js'
import { api } from '../state/api.js'
import { attempt } from '../state/requests.js'
import { navigate } from '../state/route.js'
import { showSession } from '../state/session-list.js'
import { titleOf } from '../text/format.js'
import { t } from '../text/language.js'
import { IconButton } from '../ui/buttons.js'
import { FormDialog, TextDialog } from '../ui/dialog.js'
import { Menu, MenuItem, MenuSeparator } from '../ui/menu.js'

async function download(id: string, extension: 'md' | 'html'): Promise<void> {
  const { session, events } = await api.readEvents({ session: id })
  const text = (extension === 'md' ? toMarkdown : toHtml)(session, new Transcript(events).items)
  const href = URL.createObjectURL(new Blob([text], { type: 'application/octet-stream' }))
  Object.assign(document.createElement('a'), { href, download: `${titleOf(session)}.${extension}` }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

export function SessionMenu({ session }: { session: Session }): ReactNode {
  const { id, cwd } = session
  const [dialog, setDialog] = useState<'rename' | 'remove'>()
  const close = (): void => setDialog(undefined)
  const remove = async (): Promise<void> => {
    await api.removeSession({ session: id })
    discardDraft(id)
    navigate('/')
  }
  return (
    <>
      <Menu trigger={<IconButton icon={Ellipsis} label={t.actions} />} align="end">
        <MenuItem icon={Pencil} label={t.rename} onClick={() => setDialog('rename')} />
        <MenuItem
          icon={GitFork}
          label={t.fork}
          onClick={() => attempt(api.openSession({ cwd, fork: id }).then(showSession))}
        />
        <MenuItem icon={Download} label={t.exportAs('Markdown')} onClick={() => attempt(download(id, 'md'))} />
        <MenuItem icon={Download} label={t.exportAs('HTML')} onClick={() => attempt(download(id, 'html'))} />
        <MenuSeparator />
        {session.pid !== null && (
          <MenuItem icon={Power} label={t.endProcess} onClick={() => attempt(api.stopSession({ session: id }))} />
        )}
        <MenuItem icon={Trash2} label={t.remove} danger onClick={() => setDialog('remove')} />
      </Menu>
      {dialog === 'rename' && (
        <TextDialog
          title={t.rename}
          label={t.name}
          initial={session.name ?? session.title}
          onSave={(name) => api.updateSession({ session: id, name: name || null })}
          onClose={close}
        />
      )}
      {dialog === 'remove' && (
        <FormDialog title={t.removeTitle} confirm={t.remove} danger onConfirm={remove} onClose={close}>
          <p className="muted">{t.removeBody(titleOf(session))}</p>
        </FormDialog>
      )}
    </>
  )
}
