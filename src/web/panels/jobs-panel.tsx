import { ChevronRight, SquareActivity, X } from 'lucide-react'
import { type ReactNode, useCallback, useEffect, useState } from 'react'
import { toProblem } from '../../protocol/errors.js'
import type { Transcript } from '../../protocol/transcript.js'
import type { Job, Problem, Session } from '../../protocol/values.js'
import { Code } from '../conversation/code.js'
import { Output } from '../conversation/output.js'
import { api, pause } from '../state/api.js'
import { attempt, useLoaded } from '../state/requests.js'
import { t } from '../text/language.js'
import { Button, IconButton } from '../ui/buttons.js'
import { Empty, Loading, ProblemNotice } from '../ui/messages.js'
import { ScrollRegion } from '../ui/scroll-region.js'

/** Asks for the end of the output again and again, which a flood cannot outrun and which holds no connection open. */
function JobOutput({ session, jobId }: { session: string; jobId: string }): ReactNode {
  const [state, setState] = useState<{ text?: string; problem?: Problem }>({})
  useEffect(() => {
    const left = new AbortController()
    const follow = async (): Promise<void> => {
      for (; !left.signal.aborted; await pause(500)) {
        if (document.hidden) continue
        try {
          const { job, text } = await api.readJob({ session, jobId }, left.signal)
          setState({ text })
          if (job.status !== 'running') return
        } catch (error) {
          const problem = toProblem(error)
          if (problem.code !== 'server_lost') return setState({ problem })
        }
      }
    }
    void follow()
    return () => left.abort()
  }, [session, jobId])
  return (
    <div className="tool-body">
      <ProblemNotice problem={state.problem} />
      {state.text?.trim() ? (
        <Output text={state.text} limit={24} tail />
      ) : (
        state.text !== undefined && <p className="tool-row muted">{t.noOutput}</p>
      )}
    </div>
  )
}

function JobCard({ session, job, startsOpen }: { session: string; job: Job; startsOpen: boolean }): ReactNode {
  const { id: jobId, command, status, exitCode } = job
  const [open, setOpen] = useState(startsOpen)
  const look = status === 'running' ? 'running' : exitCode ? 'failed' : ''
  return (
    <section className="tool" aria-label={command.slice(0, 200)}>
      <div className="row">
        <button type="button" className="tool-head grow" aria-expanded={open} onClick={() => setOpen(!open)}>
          <ChevronRight className="chevron" />
          <code className={open ? 'grow plain-text' : 'grow clip'}>
            <Code text={command} />
          </code>
          <span className={`badge ${look}`}>{exitCode === null ? t.jobStatus[status] : t.exitedWith(exitCode)}</span>
        </button>
        {status === 'running' && <Button onClick={() => attempt(api.killJob({ session, jobId }))}>{t.endJob}</Button>}
      </div>
      {open && <JobOutput session={session} jobId={jobId} />}
    </section>
  )
}

type Props = { session: Session; transcript: Transcript; onClose: () => void }

export function JobsPanel({ session: { id, jobs: running }, transcript, onClose }: Props): ReactNode {
  const load = useCallback(() => api.listJobs({ session: id }), [id])
  const { value: jobs, problem } = useLoaded(
    load,
    [running, ...[...transcript.jobs.values()].map((job) => job.status)].join(),
  )
  return (
    <>
      <header className="row">
        <h2 className="grow">{t.jobs}</h2>
        <IconButton icon={X} label={t.close} onClick={onClose} />
      </header>
      <ScrollRegion className="stack panel-body" label={t.jobs}>
        <ProblemNotice problem={problem} />
        {!jobs && !problem && <Loading />}
        {jobs?.length === 0 && <Empty icon={SquareActivity} title={t.noJobs} text={t.noJobsHint} />}
        {jobs?.toReversed().map((job, index) => (
          <JobCard key={job.id} session={id} job={job} startsOpen={index === 0} />
        ))}
      </ScrollRegion>
    </>
  )
}
