import { type ReactNode, useEffect, useEffectEvent } from 'react'
import type { Answer, Request } from '../../protocol/events.js'
import { useAction } from '../state/requests.js'
import { t } from '../text/language.js'
import { AskCard } from '../ui/ask-card.js'
import { Button } from '../ui/buttons.js'
import { ProblemNotice } from '../ui/messages.js'
import { CallDetail, TOOL_ICONS } from './call-detail.js'
import { Code } from './code.js'

type Props = {
  request: Request & { kind: 'approval' }
  cwd: string
  /** Only the first of several open approvals takes the shortcuts. */
  first: boolean
  onAnswer: (answer: Answer) => Promise<unknown>
}
/** `key` goes with Alt and Shift, so that nothing typed as an approval appears can answer it. */
type Choice = { label: string; key: string; answer: Answer }

const ONCE: Choice = { label: t.allow.once, key: 'Y', answer: { decision: 'allow', scope: 'once' } }
const REJECT: Choice = { label: t.reject, key: 'R', answer: { decision: 'deny', scope: 'once' } }
const REMEMBERED: Choice[] = [
  { label: t.allow.session, key: 'H', answer: { decision: 'allow', scope: 'session' } },
  { label: t.allow.project, key: 'P', answer: { decision: 'allow', scope: 'project' } },
]
const MODIFIERS = navigator.userAgent.includes('Mac') ? '⌥⇧' : 'Alt⇧'

export function Approval({ request: { call, reason, remember }, cwd, first, onAnswer }: Props): ReactNode {
  const action = useAction()
  const choices = [ONCE, ...(remember.length ? REMEMBERED : []), REJECT]
  const choose = (choice: Choice): unknown => action.busy || action.run(() => onAnswer(choice.answer))
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (!first || !event.altKey || !event.shiftKey || event.ctrlKey || event.repeat) return
    // Option changes the character on a Mac; then the key's place has to do.
    const letter = /^[a-z]$/i.test(event.key) ? event.key.toUpperCase() : event.code.replace('Key', '')
    const choice = choices.find(({ key }) => key === letter)
    if (!choice) return
    event.preventDefault()
    choose(choice)
  })
  useEffect(() => {
    addEventListener('keydown', onKey)
    return () => removeEventListener('keydown', onKey)
  }, [])

  const title = call.kind === 'other' ? t.asksTool(call.name) : t.asks[call.kind]
  return (
    <AskCard
      icon={TOOL_ICONS[call.kind]}
      title={title}
      note={reason}
      detail={<CallDetail call={call} cwd={cwd} whole />}
    >
      <div className="row wrap choices">
        {choices.map((choice) => (
          <Button
            key={choice.key}
            look={choice === ONCE ? 'primary' : 'plain'}
            disabled={action.busy}
            aria-keyshortcuts={first ? `Alt+Shift+${choice.key}` : undefined}
            // The second half of a double click must not answer the next approval, which takes the same place.
            onClick={(event) => event.detail < 2 && choose(choice)}
          >
            {choice.label} {first && <kbd aria-hidden>{MODIFIERS + choice.key}</kbd>}
          </Button>
        ))}
      </div>
      {remember.length > 0 && (
        <small>
          {t.remembers}{' '}
          <code>
            <Code text={remember.join(', ')} />
          </code>
        </small>
      )}
      <ProblemNotice problem={action.problem} />
    </AskCard>
  )
}
