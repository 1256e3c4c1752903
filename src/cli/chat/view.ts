import { CombinedAutocompleteProvider, Editor, matchesKey, type TUI } from '@earendil-works/pi-tui'
import { harmless } from '../../platform/terminal-text.js'
import type { EventOf } from '../../protocol/events.js'
import type { Problem } from '../../protocol/values.js'
import type { Controller } from './controller.js'
import type { Conversation } from './conversation.js'
import { renderNotice } from './items.js'
import { Printer } from './printer.js'
import { Question } from './question.js'
import { type Frame, Screen, type Size } from './screen.js'
import { COMMANDS, EXIT } from './slash-commands.js'
import { renderActivity, renderFooter, SPINNER_MS } from './status.js'
import { accent, block, dim, warning } from './text.js'

const RECENT_TURNS = 5
const RECENT_ITEMS = 60
/** The editor lays out all of its text for each frame. */
const LONGEST_RECALLED = 20_000

/** What the chat shows: the transcript, then an open question, the editor and the status. */
export class View {
  readonly screen: Screen
  readonly editor: Editor
  question: Question | undefined
  /** Prompts on their way to the server. */
  sending = 0
  /** Replaces the footer until the next key. */
  hint = ''
  /** Settles what a running turn has said so far, which would otherwise be erased. */
  leaving = false
  readonly #printer = new Printer()
  #intro: string[] = []
  #notes: string[][] = []
  #signIn: EventOf<'sign-in'> | null = null
  #typedSinceFrame = false
  #spinner: NodeJS.Timeout | undefined

  constructor(
    private readonly controller: Controller,
    onKey: (key: string) => void,
  ) {
    this.screen = new Screen((size) => this.#frame(size), onKey)
    const selectList = { selectedPrefix: accent, selectedText: accent, description: dim, scrollInfo: dim, noMatch: dim }
    // The editor needs only these two members of pi-tui's screen.
    const host: Pick<TUI, 'terminal' | 'requestRender'> = this.screen
    this.editor = new Editor(host as TUI, { borderColor: dim, selectList }, { paddingX: 2, autocompleteMaxVisible: 8 })
    this.editor.setAutocompleteProvider(new CombinedAutocompleteProvider([...COMMANDS, EXIT], process.cwd()))
  }

  /** A half-written prompt keeps the keyboard, so that typing on does not answer a question. */
  get questionHasKeys(): boolean {
    return this.question !== undefined && (this.question.focused || this.editor.getText() === '')
  }

  /** Suggestions lag behind keys that arrive together, and Enter would then put an old one into the prompt. */
  type(key: string): void {
    const stale = this.#typedSinceFrame && this.editor.isShowingAutocomplete()
    if (stale && matchesKey(key, 'enter')) this.editor.handleInput('\x1b')
    this.#typedSinceFrame = true
    if (this.question) this.question.focused = false
    this.editor.handleInput(key)
  }

  remember(prompt: string): void {
    if (prompt.length <= LONGEST_RECALLED) this.editor.addToHistory(harmless(prompt))
  }

  /** Adds lines to the scrollback that are no part of the session. */
  print(lines: string[]): void {
    this.#notes.push(lines)
    this.screen.requestRender()
  }

  /** An address stays in one piece, for the terminal to wrap, so that it can be clicked or copied. */
  say(text: string): void {
    const { columns } = this.screen.terminal
    const render = (line: string) => (/^https?:\/\/\S+$/.test(line) ? accent(harmless(line)) : block(line, columns))
    this.print(['', ...text.split('\n').flatMap(render)])
  }

  report({ message, hint }: Problem): void {
    this.print(renderNotice('error', hint ? `${message}\n${hint}` : message, this.screen.terminal.columns))
  }

  showRecent({ session, transcript: { items } }: Conversation): void {
    const prompts = items.flatMap((item, index) => (item.kind === 'user' ? [{ text: item.text, index }] : []))
    for (const { text } of prompts) this.remember(text)
    const start = Math.max(prompts.at(-RECENT_TURNS)?.index ?? 0, items.length - RECENT_ITEMS)
    this.#printer.startAt(start)
    const { columns } = this.screen.terminal
    const notes = [
      session.cwd !== process.cwd() && `This session works in ${session.cwd}`,
      (start > 0 || (items[0]?.seq ?? 0) > RECENT_ITEMS) && `Earlier turns: oneworks show ${session.id}`,
    ]
    // Before the transcript's lines, which the next frame settles.
    this.#intro = notes.flatMap((note) => (note ? block(note, columns, dim, '') : []))
  }

  #frame(size: Size): Frame {
    const { columns, rows } = size
    this.#typedSinceFrame = false
    const { conversation } = this.controller
    const { items = [], runningTurnId = null } = conversation?.transcript ?? {}
    const transcript = this.#printer.frame(items, runningTurnId !== null && !this.leaving, size)
    this.#noticeRequests(conversation)
    const controls = this.#renderControls(columns)
    const details = this.question?.detailsSettled === false ? this.question.renderDetails(columns) : []
    if (this.question && details.length + controls.length >= rows) {
      this.#notes.push(details.splice(0))
      this.question.detailsSettled = true
    }
    clearTimeout(this.#spinner)
    if (conversation?.running && !this.question)
      this.#spinner = setTimeout(this.screen.requestRender, SPINNER_MS).unref()
    // Under details that have scrolled by, nothing may come between them and their choices.
    const above = this.question?.detailsSettled ? [] : transcript.live
    return {
      settled: [this.#intro.splice(0), transcript.settled, ...this.#notes.splice(0)].flat(),
      live: [...above, ...details, ...controls],
    }
  }

  #noticeRequests(conversation: Conversation | undefined): void {
    const [opened] = conversation?.connected ? conversation.transcript.requests.values() : []
    if (opened !== this.question?.opened) {
      this.question = opened && new Question(opened, this.screen.requestRender)
      if (opened) this.screen.terminal.write('\x07')
    }
    const signIn = conversation?.transcript.signIn ?? null
    if (signIn?.url && signIn.url !== this.#signIn?.url) this.say(`Sign in at this address:\n${signIn.url}`)
    if (signIn?.code && signIn.code !== this.#signIn?.code) this.say(`Your sign-in code is ${signIn.code}`)
    this.#signIn = signIn
  }

  #renderControls(columns: number): string[] {
    const { question, questionHasKeys, controller } = this
    const footer = this.hint ? warning(`  ${this.hint}`) : renderFooter(controller, columns)
    const above = question
      ? question.renderChoices(columns, questionHasKeys)
      : renderActivity(controller.conversation, this.sending > 0, columns)
    if (questionHasKeys) return [...above, '', footer]
    this.editor.focused = true
    const advice = question ? warning('  You are typing a prompt. Tab goes to the question.') : ''
    return [...above, advice, ...this.editor.render(Math.max(columns, 8)), footer]
  }
}
