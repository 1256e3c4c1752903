import { KeyRound, LogIn, type LucideIcon, Play } from 'lucide-react'
import type { ReactNode } from 'react'
import { api } from '../state/api.js'
import { useAction } from '../state/requests.js'
import { showSession } from '../state/session-list.js'
import { t } from '../text/language.js'
import { Button } from '../ui/buttons.js'
import { ProblemNotice, Sentence, Spinner } from '../ui/messages.js'

async function runDemo(): Promise<void> {
  const { session, prompts } = await api.openDemo({})
  for (const text of prompts) await api.sendPrompt({ session: session.id, text })
  showSession(session)
}

type WayProps = { icon: LucideIcon; title: string; text: string; children?: ReactNode }

function Way({ icon: Icon, title, text, children }: WayProps): ReactNode {
  return (
    <li>
      <span className="emblem">
        <Icon />
      </span>
      <div className="grow">
        <h3>{title}</h3>
        <p className="muted">
          <Sentence text={text} />
        </p>
      </div>
      {children}
    </li>
  )
}

/** The first run, before any provider is chosen. */
export function Welcome({ onCheck }: { onCheck: () => void }): ReactNode {
  const demo = useAction()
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
          <Button onClick={onCheck}>{t.checkAgain}</Button>
        </Way>
        <Way icon={LogIn} title={t.accountTitle} text={t.accountBody} />
      </ul>
      <ProblemNotice problem={demo.problem} />
    </>
  )
}
