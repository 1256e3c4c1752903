import { type ReactNode, useCallback } from 'react'
import type { TrustItem } from '../../protocol/values.js'
import { Code } from '../conversation/code.js'
import { api } from '../state/api.js'
import { useAction, useLoaded } from '../state/requests.js'
import { t } from '../text/language.js'
import { wordReason } from '../text/problems.js'
import { TRUST_ZH } from '../text/zh-trust.js'
import { Button } from '../ui/buttons.js'
import { Dialog } from '../ui/dialog.js'
import { ProblemNotice } from '../ui/messages.js'
import { ScrollRegion } from '../ui/scroll-region.js'

const ORDER = ['changed', 'new', 'agreed'] as const
const stateOf = ({ agreed, changed }: TrustItem): (typeof ORDER)[number] =>
  agreed ? 'agreed' : changed ? 'changed' : 'new'

type Props = { cwd: string; onTrusted: () => void; onDecline: () => void }

/** Modal, so that the folder cannot change under it. What has not been agreed to comes first. */
export function TrustDialog({ cwd, onTrusted, onDecline }: Props): ReactNode {
  const { value: project, problem, reload } = useLoaded(useCallback(() => api.getProject({ cwd }), [cwd]))
  const action = useAction()
  if (!project) return <ProblemNotice problem={problem} />
  const { items, digest } = project.trust
  const agree = async (): Promise<void> => {
    if (await action.run(() => api.trustProject({ cwd, digest }))) onTrusted()
    else reload()
  }
  const marked = items.some((item) => stateOf(item) !== 'new')
  return (
    <Dialog title={t.trustTitle} look="medium" onClose={onDecline}>
      <p className="muted">
        <code>{project.root}</code>
        <br />
        {t.trustBody}
      </p>
      <ScrollRegion className="listing" label={t.files}>
        {ORDER.flatMap((state) =>
          items
            .filter((item) => stateOf(item) === state)
            .map(({ file, reason }, index) => (
              <div key={state + index} className="row">
                <p className="grow">
                  <code>
                    <Code text={file} />
                  </code>
                  <span className="muted">
                    <Code text={wordReason(reason, TRUST_ZH)} />
                  </span>
                </p>
                {marked && (
                  <span className={state === 'agreed' ? 'badge' : 'badge waiting'}>{t.trustStates[state]}</span>
                )}
              </div>
            )),
        )}
      </ScrollRegion>
      <ProblemNotice problem={action.problem} />
      <div className="row end">
        <Button onClick={onDecline}>{t.distrust}</Button>
        <Button look="primary" disabled={action.busy} onClick={agree}>
          {t.trust}
        </Button>
      </div>
    </Dialog>
  )
}
