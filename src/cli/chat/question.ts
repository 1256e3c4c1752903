import type { Answer, EventOf, ToolCall } from '../../protocol/events.js'
import { approvalChoices, CHOICE_IDS, denial, offeredRules } from '../../protocol/view/approval-choices.js'
import { renderDiffs } from './changes.js'
import { type Page, relativePath } from './items.js'
import { accent, block, bold, clip, dim, plain, warning } from './text.js'

/** `rules` opens the rules for editing, and answers nothing. */
export type Choice = { key: string; letter?: string; label: string; answer: Answer | 'rules' }

/** A key pressed sooner than this after a question appears was meant for something else. */
const REACTION_MS = 400
const LETTERS: Record<string, string> = { once: 'y', deny: 'n' }

/**
 * An open request. It takes no keys of its own: all typing goes to the editor, and a choice is made by an editor that
 * holds its key and nothing else. So no sentence can choose, whatever it starts with.
 */
export class Question {
  /** Whether the details have gone to the scrollback, being too long to stay on the screen. */
  detailsSettled = false
  answered = false
  /** What an approval's lasting choices remember. */
  rules: string[]
  #ready = false
  #armed = false

  constructor(
    readonly opened: EventOf<'request.opened'>,
    onReady: () => void,
  ) {
    this.rules = opened.request.kind === 'approval' ? offeredRules(opened.request) : []
    setTimeout(() => {
      this.#ready = true
      onReady()
    }, REACTION_MS).unref()
  }

  /** Call this when a key goes into an empty editor. What was typed before the choices showed chooses nothing. */
  arm(): void {
    this.#armed = this.#ready
  }

  /** Whether a text is a key and no message. The key of a choice that this approval lacks is none either. */
  isKey(text: string): boolean {
    return this.#named(text) !== undefined || (this.opened.request.kind === 'approval' && /^[\de]$/i.test(text))
  }

  /** The choice that Enter would confirm. */
  chosen(text: string): Choice | undefined {
    return this.#armed && !this.answered ? this.#named(text) : undefined
  }

  /** The key that an arrow leads to. From none, both arrows lead to the first. */
  keyBeside(text: string, step: 1 | -1): string {
    const keys = this.#choices.map(({ key }) => key)
    const index = keys.indexOf(this.#named(text)?.key ?? '')
    return (index < 0 ? keys[0] : keys.at((index + step) % keys.length)) ?? ''
  }

  /** What a typed message answers, where it can. */
  answerIn(message: string): Answer | undefined {
    const { kind } = this.opened.request
    if (this.answered || kind === 'sign-in') return undefined
    return kind === 'approval' ? denial(message) : { text: message }
  }

  /** Everything that is being asked for, with nothing cut. */
  renderDetails(page: Page): string[] {
    const { request } = this.opened
    const { columns } = page
    const title = ['', ...block(this.#title, columns, bold, warning('? '))]
    if (request.kind !== 'approval') return title
    const remedy =
      request.sandboxRemedy && `Commands ask because the sandbox does not work here. ${request.sandboxRemedy}`
    return [
      ...title,
      ...renderCall(request.call, page),
      ...block(request.reason, columns, dim),
      ...(remedy ? block(remedy, columns, warning) : []),
    ]
  }

  /** One line in place of details that have scrolled by. */
  renderReminder(page: Page): string[] {
    const { request } = this.opened
    const subjects = request.kind === 'approval' ? request.call.subjects.map((path) => relativePath(path, page)) : []
    return ['', warning('? ') + bold(clip([this.#title, ...subjects].join(' '), page.columns - 2))]
  }

  /** `text` is what the editor holds. */
  renderChoices(text: string, columns: number): string[] {
    const chosen = this.chosen(text)?.key
    const choices = this.#choices.flatMap(({ key, letter, label }) => {
      const marker = key === chosen ? accent(`→ ${key}  `) : `  ${accent(key)}  `
      return block(letter ? `${label} (${letter})` : label, columns, key === chosen ? accent : plain, marker)
    })
    const lines = ['', ...choices, ...block(this.#advice(text), columns, text && !chosen ? warning : dim)]
    return this.#ready && !this.answered ? lines : lines.map(() => '')
  }

  #named(text: string): Choice | undefined {
    return this.#choices.find(({ key, letter }) => [key, letter].includes(text.toLowerCase()))
  }

  get #title(): string {
    const { request } = this.opened
    if (request.kind !== 'approval') return request.kind === 'question' ? request.question : 'How should Cline sign in?'
    const { kind, name } = request.call
    const title = kind === 'execute' ? 'Run this?' : kind === 'edit' ? 'Make this change?' : `Allow ${name}?`
    return request.agent ? `Sub-agent ${request.agent}: ${title}` : title
  }

  /** An approval's digit comes from the choice's id, so it means the same whichever others are on offer. */
  get #choices(): Choice[] {
    const { request } = this.opened
    if (request.kind === 'sign-in') return numbered(request.methods.map(({ id, name }) => [name, { methodId: id }]))
    if (request.kind === 'question') return numbered(request.options.map((text) => [text, { text }]))
    const choices = approvalChoices(request, this.rules).map(({ id, label, answer }): Choice => {
      return { key: String(CHOICE_IDS.indexOf(id) + 1), letter: LETTERS[id], label, answer }
    })
    const label = `Edit what 2 and 3 allow: ${this.rules.join(', ')}`
    return this.rules.length ? [...choices, { key: 'e', label, answer: 'rules' }] : choices
  }

  #advice(text: string): string {
    const { kind } = this.opened.request
    if (this.chosen(text)) return 'Enter confirms.'
    if (this.#named(text)) return 'That was typed before the question. Type it again.'
    if (this.isKey(text)) return 'That is not one of the choices here.'
    if (!text) {
      const other = { approval: ', or say what to do instead', question: ', or type your own answer', 'sign-in': '' }
      return `Choose and press Enter${other[kind]}.`
    }
    const enter = {
      approval: 'Enter denies, with this as the reason. ',
      question: 'Enter answers with this. ',
      'sign-in': '',
    }
    return `${/^[/!]/.test(text) ? '' : enter[kind]}Tab puts the text aside.`
  }
}

function numbered(choices: [label: string, answer: Answer][]): Choice[] {
  return choices.map(([label, answer], index) => ({ key: String(index + 1), label, answer }))
}

function renderCall({ kind, subjects, diffs, input }: ToolCall, page: Page): string[] {
  const { columns } = page
  if (kind === 'execute' && subjects.length) return subjects.flatMap((line) => block(line, columns, plain, dim('  $ ')))
  const targets = subjects.flatMap((subject) => block(relativePath(subject, page), columns, accent))
  if (diffs?.length) return [...targets, ...renderDiffs(diffs, columns)]
  const saysAll = subjects.length > 0 && (kind === 'read' || kind === 'search' || kind === 'fetch')
  return saysAll ? targets : [...targets, ...block(JSON.stringify(input, null, 2) ?? '', columns)]
}
