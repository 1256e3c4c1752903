import { Bot } from 'lucide-react'
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react'
import type { Answer } from '../../protocol/events.js'
import {
  type ApprovalChoice,
  approvalChoices,
  type ChoiceId,
  offeredRules,
  type Approval as Request,
} from '../../protocol/view/approval-choices.js'
import { useAction } from '../state/requests.js'
import { t } from '../text/language.js'
import { wordReason } from '../text/problems.js'
import { AskCard } from '../ui/ask-card.js'
import { Button } from '../ui/buttons.js'
import { Notice, ProblemNotice } from '../ui/messages.js'
import { CallDetail, TOOL_ICONS } from './call-detail.js'

type Props = { request: Request; cwd: string; onAnswer: (answer: Answer) => Promise<unknown> }

/** Each goes with Alt and Shift, so that nothing typed as an approval appears can answer it. */
const KEYS: Partial<Record<ChoiceId, string>> = { once: 'Y', session: 'H', project: 'P', deny: 'R' }
const MODIFIERS = navigator.userAgent.includes('Mac') ? '⌥⇧' : 'Alt⇧'

/** Whether the question and what it is about are on screen, with no dialog or panel over them. */
function isInView(card: HTMLElement): boolean {
  return [...card.querySelectorAll(':scope > header, :scope > .tool-body')].every((part) => {
    const { left, top, width, height } = part.getBoundingClientRect()
    return card.contains(document.elementFromPoint(left + width / 2, top + height / 2))
  })
}

export function Approval({ request, cwd, onAnswer }: Props): ReactNode {
  const { call, reason, agent, sandboxRemedy } = request
  const action = useAction()
  const card = useRef<HTMLElement>(null)
  const [rules, setRules] = useState(offeredRules(request))
  useEffect(action.dismiss, [rules])
  const wanted = rules.map((rule) => rule.trim()).filter(Boolean)
  const choices = approvalChoices(request, wanted)
  const choose = ({ answer }: ApprovalChoice): unknown => action.busy || action.run(() => onAnswer(answer))
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (!card.current || !event.altKey || !event.shiftKey || event.ctrlKey || event.repeat) return
    // Option changes the character on a Mac; then the key's place has to do.
    const letter = /^[a-z]$/i.test(event.key) ? event.key.toUpperCase() : event.code.replace('Key', '')
    const choice = choices.find(({ id }) => KEYS[id] === letter)
    if (!choice) return
    event.preventDefault()
    if (isInView(card.current)) choose(choice)
    else card.current.scrollIntoView({ block: 'nearest' })
  })
  useEffect(() => {
    addEventListener('keydown', onKey)
    return () => removeEventListener('keydown', onKey)
  }, [])

  const buttons = (shown: ApprovalChoice[]): ReactNode =>
    shown.map((choice) => {
      const key = KEYS[choice.id]
      return (
        <Button
          key={choice.id}
          look={choice.id === 'once' ? 'primary' : 'plain'}
          className={choice.id}
          aria-keyshortcuts={key && `Alt+Shift+${key}`}
          onClick={() => choose(choice)}
        >
          {t.choices[choice.id]} {key && <kbd aria-hidden>{MODIFIERS + key}</kbd>}
        </Button>
      )
    })
  const switches = choices.filter(({ answer }) => answer.mode)
  const badge = agent && (
    <span className="badge running" title={t.subAgent}>
      <Bot /> {agent}
    </span>
  )
  return (
    <AskCard
      ref={card}
      icon={TOOL_ICONS[call.kind]}
      title={call.kind === 'other' ? t.asksTool(call.name) : t.asks[call.kind]}
      badge={badge}
      note={wordReason(reason)}
      detail={{ label: t.callDetail, content: <CallDetail call={call} cwd={cwd} whole /> }}
    >
      <div className="row wrap choices">{buttons(choices.filter(({ answer }) => !answer.mode))}</div>
      {rules.length > 0 && (
        <div className="row wrap rules">
          <small>{t.remembers}</small>
          {rules.map((rule, index) => (
            <input
              key={index}
              className="field"
              aria-label={t.rule}
              value={rule}
              spellCheck={false}
              onChange={(event) => setRules(rules.with(index, event.target.value))}
            />
          ))}
        </div>
      )}
      {switches.length > 0 && <div className="row wrap switches">{buttons(switches)}</div>}
      {sandboxRemedy && (
        <Notice
          level="info"
          text={`${t.noSandbox} ${/^[a-z]/.test(sandboxRemedy) ? t.mendWith(sandboxRemedy) : wordReason(sandboxRemedy)}`}
        />
      )}
      <ProblemNotice problem={action.problem} />
    </AskCard>
  )
}
