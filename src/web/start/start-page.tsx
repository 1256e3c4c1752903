import { type ReactNode, useCallback, useEffect, useRef, useState } from 'react'
import type { Session, SessionOptions } from '../../protocol/values.js'
import { Composer, type Prompt } from '../composer/composer.js'
import { FolderPicker, ModelPicker, ModePicker } from '../composer/pickers.js'
import { api, launchFolder, warmUp } from '../state/api.js'
import { useLoaded } from '../state/requests.js'
import { showSession } from '../state/session-list.js'
import { t } from '../text/language.js'
import { Button } from '../ui/buttons.js'
import { ProblemNotice } from '../ui/messages.js'
import { PageHeader } from '../ui/page-header.js'
import { Welcome } from './welcome.js'

export function StartPage(): ReactNode {
  const [cwd, setCwd] = useState(launchFolder.value)
  const [options, setOptions] = useState<SessionOptions>({})
  const { value: project, problem, reload } = useLoaded(useCallback(() => api.getProject({ cwd }), [cwd]))
  useEffect(() => warmUp({ cwd }), [cwd])

  // A prompt that is refused, say for an attachment, is sent again to the same session.
  const opened = useRef<{ input: string; session: Session }>(null)
  const send = async (prompt: Prompt): Promise<void> => {
    const input = JSON.stringify([cwd, options])
    if (opened.current?.input !== input) opened.current = { input, session: await api.openSession({ cwd, ...options }) }
    const { session } = opened.current
    await api.sendPrompt({ session: session.id, ...prompt })
    showSession(session)
  }

  return (
    <>
      <PageHeader title={t.newSession} />
      <div className="start">
        <div className="column stack">
          {project?.configured === false ? <Welcome onCheck={reload} /> : <h2>{t.startTitle}</h2>}
          <ProblemNotice problem={problem}>
            <Button onClick={reload}>{t.retry}</Button>
          </ProblemNotice>
          <Composer owner="new" cwd={cwd} onSend={send} onStartTyping={() => warmUp({ cwd, model: options.model })}>
            <ModePicker
              value={options.permissionMode ?? project?.permissionMode ?? 'default'}
              onChange={(permissionMode) => setOptions({ ...options, permissionMode })}
            />
            <ModelPicker
              value={options.model ?? project?.model ?? ''}
              first={project?.model}
              onChange={(model) => setOptions({ ...options, model })}
            />
          </Composer>
          <div className="row">
            <FolderPicker value={cwd} onChange={setCwd} />
          </div>
        </div>
      </div>
    </>
  )
}
