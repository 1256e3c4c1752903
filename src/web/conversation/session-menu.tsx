import { Download, Ellipsis, GitFork, Pencil, Power, Trash2 } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Session } from '../../protocol/values.js'
import { discardDrafts } from '../composer/draft.js'
import { Recovery } from '../composer/recovery.js'
import { api } from '../state/api.js'
import { attempt, useAction } from '../state/requests.js'
import { navigate } from '../state/route.js'
import { showSession } from '../state/session-list.js'
import { titleOf } from '../text/format.js'
import { t } from '../text/language.js'
import { refusal } from '../text/problems.js'
import { IconButton } from '../ui/buttons.js'
import { ForceDialog } from '../ui/force-dialog.js'
import { Menu, MenuItem, MenuSeparator } from '../ui/menu.js'
import { TextDialog } from '../ui/text-dialog.js'

export function SessionMenu({ session }: { session: Session }): ReactNode {
  const { id, cwd } = session
  const [dialog, setDialog] = useState<'rename' | 'remove'>()
  const close = (): void => setDialog(undefined)
  const forking = useAction()
  const fork = (moveTo?: string): unknown =>
    forking.run(() => api.openSession({ cwd: moveTo ?? cwd, fork: id, moveHere: Boolean(moveTo) }).then(showSession))
  const download = (extension: 'md' | 'html'): void =>
    attempt(import('./export.js').then((exporter) => exporter.download(id, extension)))
  const rename = (name: string): Promise<unknown> => {
    if (/^\.\.?$/.test(name)) throw refusal(t.onlyDots)
    return api.updateSession({ session: id, name: name || null })
  }
  const remove = async (force: boolean): Promise<void> => {
    await api.removeSession({ session: id, force })
    discardDrafts(id)
    navigate('/')
  }
  return (
    <>
      <Menu trigger={<IconButton icon={Ellipsis} label={t.actions} />} align="end">
        <MenuItem icon={Pencil} label={t.rename} onClick={() => setDialog('rename')} />
        <MenuItem icon={GitFork} label={t.fork} onClick={() => fork()} />
        <MenuItem icon={Download} label={t.exportAs('Markdown')} onClick={() => download('md')} />
        <MenuItem icon={Download} label={t.exportAs('HTML')} onClick={() => download('html')} />
        <MenuSeparator />
        {(session.pid !== null || session.jobs > 0) && (
          <MenuItem icon={Power} label={t.endProcess} onClick={() => attempt(api.stopSession({ session: id }))} />
        )}
        <MenuItem icon={Trash2} label={t.remove} danger onClick={() => setDialog('remove')} />
      </Menu>
      <div className="toasts">
        <Recovery problem={forking.problem} cwd={cwd} movable closable onRetry={fork} onDismiss={forking.dismiss} />
      </div>
      {dialog === 'rename' && (
        <TextDialog
          title={t.rename}
          label={t.name}
          initial={session.name ?? session.title}
          maxLength={200}
          onSave={rename}
          onClose={close}
        />
      )}
      {dialog === 'remove' && (
        <ForceDialog
          title={t.removeTitle}
          confirm={t.remove}
          danger
          overrule={{ code: 'unsaved_work', confirm: t.removeAnyway }}
          onConfirm={remove}
          onClose={close}
        >
          <p className="muted">{t.removeBody(titleOf(session))}</p>
        </ForceDialog>
      )}
    </>
  )
}
