import { GitBranch } from 'lucide-react'
import { lazy, type ReactNode, useEffect, useRef } from 'react'
import { toProblem } from '../../protocol/errors.js'
import type { Session } from '../../protocol/values.js'
import { Composer } from '../composer/composer.js'
import { draftOf, type StartChoices } from '../composer/draft.js'
import { FolderPicker, ModelPicker, ModePicker } from '../composer/pickers.js'
import { api, warmUp } from '../state/api.js'
import { useProject } from '../state/project.js'
import { redirect, startPath } from '../state/route.js'
import { connection, sessions, showSession } from '../state/session-list.js'
import { useStore } from '../state/store.js'
import { type Prompt, startTurn } from '../state/turns.js'
import { distinctNames } from '../text/folder-names.js'
import { t } from '../text/language.js'
import { Button } from '../ui/buttons.js'
import { Deferred, ProblemNotice } from '../ui/messages.js'
import { PageHeader } from '../ui/page-header.js'

const Welcome = lazy(async () => ({ default: (await import('./welcome.js')).Welcome }))
const MoveIn = lazy(async () => ({ default: (await import('./move-in.js')).MoveIn }))

/** The folder is in the address and the choices are in that folder's draft, so neither can part from the text. */
export function StartPage({ cwd }: { cwd: string }): ReactNode {
  const draft = draftOf(`new:${cwd}`)
  const { choices } = useStore(draft)
  const { value: project, problem, reload } = useProject(cwd)
  const all = useStore(sessions)
  const firstRun = (useStore(connection) === 'online' && all.size === 0) || project?.configured === false
  useEffect(() => warmUp({ cwd }), [cwd])

  // All of it is sent, also what came from the config, which may have changed since it was read.
  const shown = {
    permissionMode: choices.permissionMode ?? project?.permissionMode ?? 'default',
    model: choices.model ?? project?.model ?? undefined,
    effort: choices.effort ?? project?.effort ?? undefined,
    worktree: Boolean(project?.git && choices.worktree),
  }
  const choose = (change: StartChoices): void => draft.change({ choices: { ...choices, ...change } })
  const changeFolder = (folder: string): void => {
    if (folder === cwd) return
    draftOf(`new:${folder}`).add(draft.value)
    draft.clear()
    redirect(startPath(folder))
  }

  // After a lost reply the prompt may have arrived, so it is sent again to the same session.
  const unconfirmed = useRef<{ input: string; session: Session }>(null)
  const send = async (prompt: Prompt): Promise<undefined> => {
    const input = JSON.stringify([cwd, shown])
    const again = unconfirmed.current?.input === input ? unconfirmed.current.session : undefined
    const session = again ?? (await api.openSession({ cwd, ...shown }))
    unconfirmed.current = { input, session }
    try {
      await startTurn(session.id, prompt)
    } catch (error) {
      if (!again && toProblem(error).code !== 'server_lost') {
        unconfirmed.current = null
        await api.removeSession({ session: session.id, force: true })
      }
      throw error
    }
  }

  const enter = (): void => {
    const session = unconfirmed.current?.session as Session
    // What was typed or attached while the prompt was on its way is for the session.
    draftOf(session.id).add({ ...draft.value, choices: {} })
    draft.clear()
    showSession(session)
  }

  const name = distinctNames([cwd, ...[...all.values()].map((session) => session.project)]).get(cwd) ?? cwd
  return (
    <>
      <PageHeader title={t.newSession} />
      <div className="start">
        <div className="column stack">
          <Deferred meanwhile={null}>
            {project?.configured === false ? <Welcome cwd={cwd} onConfigured={reload} /> : <h2>{t.startTitle}</h2>}
          </Deferred>
          <ProblemNotice problem={problem}>
            <Button onClick={reload}>{t.retry}</Button>
          </ProblemNotice>
          <Composer
            draft={draft}
            cwd={cwd}
            ready={Boolean(project ?? problem)}
            onSend={send}
            onSent={enter}
            onStartTyping={() => warmUp({ cwd, model: shown.model })}
          >
            <ModePicker value={shown.permissionMode} onChange={(permissionMode) => choose({ permissionMode })} />
            <ModelPicker
              cwd={cwd}
              value={shown.model ?? ''}
              configured={project?.model}
              effort={shown.effort}
              onChange={(model) => choose({ model })}
              onEffort={(effort) => choose({ effort })}
            />
          </Composer>
          <div className="row place">
            <FolderPicker value={cwd} name={name} onChange={changeFolder} />
            {project?.git && (
              <Button
                look="quiet"
                className="picker"
                role="switch"
                aria-checked={shown.worktree}
                title={t.worktreeDetail}
                onClick={() => choose({ worktree: !shown.worktree })}
              >
                <GitBranch /> {t.ownWorktree} <span className="switch" />
              </Button>
            )}
          </div>
          <Deferred meanwhile={null}>{firstRun && <MoveIn cwd={cwd} />}</Deferred>
        </div>
      </div>
    </>
  )
}
