import { parseKey } from '@earendil-works/pi-tui'
import type { Answer, EventOf, Request, ToolCall } from '../../protocol/events.js'
import { renderDiffs } from './items.js'
import { accent, block, bold, clip, dim, plain, warning } from './text.js'

type Choice = { label: string; answer: Answer; letter?: string }

/** A key pressed sooner than this after a question appears was meant for something else. */
const REACTION_MS = 400

/** An open request, and the keys that answer it. Lasting permissions take a digit: no word typed blind grants one. */
export class Question {
  /** Whether the details have gone to the scrollback, being too long to stay on the screen. */
  detailsSettled = false
  /** Set by Tab: the question takes keys although a prompt is half written. */
  focused = false
  answered = false
  #ready = false
  readonly #choices: Choice[]

  constructor(
    readonly opened: EventOf<'request.opened'>,
    onReady: () => void,
  ) {
    this.#choices = choicesFor(opened.request)
    setTimeout(() => {
      this.#ready = true
      onReady()
    }, REACTION_MS).unref()
  }

  answerFor(key: string): Answer | undefined {
    if (!this.#ready || this.answered) return undefined
    const name = parseKey(key)
    return this.#choices.find(({ letter }, index) => name === String(index + 1) || (letter && name === letter))?.answer
  }

  /** Everything that is being asked for, with nothing cut. */
  renderDetails(columns: number): string[] {
    const { request } = this.opened
    if (request.kind === 'sign-in') return ['', `${warning('?')} ${bold('How should Cline sign in?')}`]
    if (request.kind === 'question') return block(request.question, columns, bold, warning('? '))
    const { call, reason, remember } = request
    return [
      '',
      ...block(titleOf(call), columns, bold, warning('? ')),
      ...renderCall(call, columns),
      ...block(reason, columns, dim),
      ...(remember.length ? block(`2 and 3 allow: ${remember.join(', ')}`, columns, dim) : []),
    ]
  }

  renderChoices(columns: number, active: boolean): string[] {
    const lines = this.#choices.map(({ label, letter }, index) => {
      if (!this.#ready || this.answered) return ''
      const text = clip(label, columns - 9)
      return active
        ? `  ${accent(String(index + 1))}  ${text}${letter ? dim(` (${letter})`) : ''}`
        : dim(`  ${index + 1}  ${text}`)
    })
    return ['', ...lines]
  }
}

function choicesFor(request: Request): Choice[] {
  if (request.kind === 'sign-in')
    return request.methods.map(({ id, name }) => ({ label: name, answer: { methodId: id } }))
  if (request.kind === 'question') return request.options.map((text) => ({ label: text, answer: { text } }))
  const lasting: Choice[] = [
    { label: 'Allow for this session', answer: { decision: 'allow', scope: 'session' } },
    { label: 'Always allow in this project', answer: { decision: 'allow', scope: 'project' } },
  ]
  return [
    { label: 'Allow once', letter: 'y', answer: { decision: 'allow', scope: 'once' } },
    ...(request.remember.length ? lasting : []),
    { label: 'Deny', letter: 'n', answer: { decision: 'deny', scope: 'once' } },
  ]
}

function titleOf({ kind, name }: ToolCall): string {
  if (kind === 'execute') return 'Run this?'
  return kind === 'edit' ? 'Make this change?' : `Allow ${name}?`
}

function renderCall({ kind, subjects, diffs, input }: ToolCall, columns: number): string[] {
  if (kind === 'execute' && subjects.length) return subjects.flatMap((line) => block(line, columns, plain, dim('  $ ')))
  const targets = subjects.flatMap((subject) => block(subject, columns, accent))
  if (diffs?.length) return [...targets, ...renderDiffs(diffs, columns)]
  const saysAll = subjects.length > 0 && (kind === 'read' || kind === 'search' || kind === 'fetch')
  return saysAll ? targets : [...targets, ...block(JSON.stringify(input, null, 2) ?? '', columns)]
}
