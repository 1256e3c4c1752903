import { KeyRound, LogIn, Play } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { api } from '../state/api.js'
import { useAction } from '../state/requests.js'
import { showSession } from '../state/session-list.js'
import { t } from '../text/language.js'
import { Button } from '../ui/buttons.js'
import { ProblemNotice, Spinner } from '../ui/messages.js'
import { ProviderDialog } from './provider-dialog.js'
import { Way } from './way.js'

async function runDemo(): Promise<void> {
  const { session, prompts } = await api.openDemo({})
  for (const text of prompts) await api.sendPrompt({ session: session.id, text })
  showSession(session)
}

/** The first run, before any provider is chosen. */
export function Welcome({ cwd, onConfigured }: { cwd: string; onConfigured: () => void }): ReactNode {
  const demo = useAction()
  const [choosing, setChoosing] = useState(false)
  return (
    <>
      <h2>{t.welcome}</h2>
      <p className="lead">{t.welcomeBody}</p>
      <ul className="ways">
        <Way icon={Play} title={t.demoTitle} text={t.demoBody}>
          <Button look="primary" disabled={demo.busy} onClick={() => demo.run(runDemo)}>
            {demo.busy && <Spinner />} {t.demo}
          </Button>
        </Way>
        <Way icon={KeyRound} title={t.keyTitle} text={t.keyBody}>
          <Button onClick={() => setChoosing(true)}>{t.chooseProvider}</Button>
        </Way>
        <Way icon={LogIn} title={t.accountTitle} text={t.accountBody} />
      </ul>
      <ProblemNotice problem={demo.problem} />
      {choosing && <ProviderDialog cwd={cwd} onSaved={onConfigured} onClose={() => setChoosing(false)} />}
    </>
  )
}
