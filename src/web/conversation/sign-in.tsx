import { ExternalLink, LogIn } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Answer, AuthMethod, EventOf } from '../../protocol/events.js'
import { attempt } from '../state/requests.js'
import { t } from '../text/language.js'
import { AskCard } from '../ui/ask-card.js'
import { Button, CopyButton, OuterLink } from '../ui/buttons.js'

type CardProps = { text: string; code?: string; onCancel: () => void; children: ReactNode }

function Card({ text, code, onCancel, children }: CardProps): ReactNode {
  return (
    <AskCard icon={LogIn} title={t.signIn}>
      <p>{text}</p>
      {code && (
        <p className="copyable">
          <small>{t.signInCode}</small> <code className="device-code">{code}</code> <CopyButton text={code} />
        </p>
      )}
      <div className="row wrap">
        {children}
        <Button look="quiet" onClick={onCancel}>
          {t.cancel}
        </Button>
      </div>
    </AskCard>
  )
}

type ChoiceProps = { methods: AuthMethod[]; onAnswer: (answer: Answer) => Promise<unknown>; onCancel: () => void }

export function SignInChoice({ methods, onAnswer, onCancel }: ChoiceProps): ReactNode {
  return (
    <Card text={t.signInChoose} onCancel={onCancel}>
      {methods.map(({ id, name }) => (
        <Button key={id} onClick={() => attempt(onAnswer({ methodId: id }))}>
          {name}
        </Button>
      ))}
    </Card>
  )
}

export function SignInProgress({ signIn, onCancel }: { signIn: EventOf<'sign-in'>; onCancel: () => void }): ReactNode {
  return (
    <Card text={t.signInWaiting} code={signIn.code} onCancel={onCancel}>
      {signIn.url && (
        <OuterLink href={signIn.url} className="button primary">
          {t.signInOpen} <ExternalLink />
        </OuterLink>
      )}
    </Card>
  )
}
