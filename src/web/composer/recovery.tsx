import { ShieldAlert } from 'lucide-react'
import { type ReactNode, useCallback } from 'react'
import type { Problem } from '../../protocol/values.js'
import { Code } from '../conversation/code.js'
import { api, launchFolder } from '../state/api.js'
import { useAction, useLoaded } from '../state/requests.js'
import { baseName } from '../text/format.js'
import { t } from '../text/language.js'
import { AskCard } from '../ui/ask-card.js'
import { Button } from '../ui/buttons.js'
import { ProblemNotice } from '../ui/messages.js'
import { ScrollRegion } from '../ui/scroll-region.js'

function TrustQuestion({ cwd, onTrusted }: { cwd: string; onTrusted: () => void }): ReactNode {
  const { value: project, problem, reload } = useLoaded(useCallback(() => api.getProject({ cwd }), [cwd]))
  const action = useAction()
  if (!project) return <ProblemNotice problem={problem} />
  const agree = async (): Promise<void> => {
    if (await action.run(() => api.trustProject({ cwd, digest: project.trust.digest }))) onTrusted()
    else reload()
  }
  const list = (
    <ScrollRegion className="trust-list" label={project.root}>
      {project.trust.items.map(({ file, reason }, index) => (
        <p key={index}>
          <code>
            <Code text={file} />
          </code>
          <span className="muted">
            <Code text={reason} />
          </span>
        </p>
      ))}
    </ScrollRegion>
  )
  return (
    <AskCard icon={ShieldAlert} title={t.trustTitle} note={project.root} detail={list}>
      <small>{t.trustBody}</small>
      <ProblemNotice problem={action.problem} />
      <div className="row">
        <Button look="primary" disabled={action.busy} onClick={agree}>
          {t.trust}
        </Button>
      </div>
    </AskCard>
  )
}

type Props = { problem: Problem | null; cwd: string; onRetry: () => void; onMove?: (cwd: string) => void }

/** Shows why a session would not start and, where the page can mend that, the way to do so. */
export function Recovery({ problem, cwd, onRetry, onMove }: Props): ReactNode {
  if (problem?.code === 'trust_required') return <TrustQuestion cwd={cwd} onTrusted={onRetry} />
  const here = launchFolder.value
  if (problem?.code !== 'folder_missing' || !onMove || here === cwd) return <ProblemNotice problem={problem} />
  return (
    <ProblemNotice problem={{ ...problem, hint: undefined }}>
      <Button
        title={here}
        onClick={() => {
          onMove(here)
          onRetry()
        }}
      >
        {t.moveHere(baseName(here))}
      </Button>
    </ProblemNotice>
  )
}
