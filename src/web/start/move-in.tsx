import { PackageOpen } from 'lucide-react'
import { type ReactNode, useCallback, useState } from 'react'
import type { ConfigImport } from '../../protocol/values.js'
import { api } from '../state/api.js'
import { toast, useLoaded } from '../state/requests.js'
import { t } from '../text/language.js'
import { translate, type Worded, withoutFlags } from '../text/server-words.js'
import { MOVE_IN_ZH } from '../text/zh-move-in.js'
import { Button } from '../ui/buttons.js'
import { FormDialog } from '../ui/dialog.js'
import { Notice, Original, ProblemNotice } from '../ui/messages.js'
import { ScrollRegion } from '../ui/scroll-region.js'
import { Way } from './way.js'

/** Without the terminal's flags, and without the validator's account of a wrong entry. */
function wordLeft(reason: string): Worded {
  const text = withoutFlags(reason.replace(/^(Its entry is wrong):.*/s, '$1.')) || 'It has no counterpart here.'
  const translated = translate(text, t.server, MOVE_IN_ZH)
  return translated || !t.server.sentences ? { text: translated ?? text } : { text: '', original: text }
}

function Listing({ plan }: { plan: ConfigImport }): ReactNode {
  const rows = [
    ...plan.brought.map(({ kind, name, from }) => ({
      name,
      note: { text: from } as Worded,
      badge: t.setUpKinds[kind] ?? kind,
      look: 'idle',
    })),
    ...plan.left.map(({ name, reason }) => ({ name, note: wordLeft(reason), badge: t.leftOut, look: '' })),
  ]
  return (
    <ScrollRegion className="listing" label={t.files}>
      {rows.map(({ name, note, badge, look }, index) => (
        <div key={index} className="row">
          <div className="grow">
            <code>{name}</code> <span className="muted">{note.text}</span>
            <Original text={note.original} />
          </div>
          <span className={`badge ${look}`}>{badge}</span>
        </div>
      ))}
    </ScrollRegion>
  )
}

const usePlan = (cwd: string, withCode: boolean) =>
  useLoaded(useCallback(() => api.importConfig({ cwd, from: 'cline', dryRun: true, withCode }), [cwd, withCode]))

function MoveInDialog({ cwd, onDone, onClose }: { cwd: string; onDone: () => void; onClose: () => void }): ReactNode {
  const [withCode, setWithCode] = useState(false)
  const { value: plan, problem } = usePlan(cwd, withCode)
  const bring = async (): Promise<void> => {
    const { brought, variables } = await api.importConfig({ cwd, from: 'cline', withCode })
    const text = [t.movedIn(brought.length), variables.length && t.exportThese(variables)].filter(Boolean).join('\n')
    toast.set({ level: variables.length ? 'warning' : 'info', text })
    onDone()
  }
  return (
    <FormDialog title={t.moveInTitle} look="medium" confirm={t.import} onConfirm={bring} onClose={onClose}>
      <ProblemNotice problem={problem} />
      {plan && <Listing plan={plan} />}
      {plan && plan.variables.length > 0 && <Notice level="info" text={t.exportThese(plan.variables)} />}
      <label className="row">
        <input type="checkbox" checked={withCode} onChange={(event) => setWithCode(event.target.checked)} />
        {t.withCode}
      </label>
    </FormDialog>
  )
}

/** Offers the rules, skills and servers of Cline's own set-up, if there is one. */
export function MoveIn({ cwd }: { cwd: string }): ReactNode {
  const { value: plan, reload } = usePlan(cwd, false)
  const [open, setOpen] = useState(false)
  return (
    <>
      {plan && plan.brought.length > 0 && (
        <ul className="ways">
          <Way icon={PackageOpen} title={t.moveInTitle} text={t.moveInBody(plan.brought.length)}>
            <Button onClick={() => setOpen(true)}>{t.moveInReview}</Button>
          </Way>
        </ul>
      )}
      {open && <MoveInDialog cwd={cwd} onDone={reload} onClose={() => setOpen(false)} />}
    </>
  )
}
