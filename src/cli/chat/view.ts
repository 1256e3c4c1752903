import type { AutocompleteProvider } from '@earendil-works/pi-tui'
import { harmless } from '../../platform/terminal-text.js'
import type { EventOf } from '../../protocol/events.js'
import type { Problem } from '../../protocol/values.js'
import type { Controller } from './controller.js'
import type { Conversation } from './conversation.js'
import type { Dialog } from './dialogs.js'
import { type Page, renderNotice } from './items.js'
import { Printer } from './printer.js'
import { PromptEditor } from './prompt-editor.js'
import { Question } from './question.js'
import { type Frame, Screen, type Size } from './screen.js'
import { renderActivity, renderFooter, SPINNER_MS } from './status.js'
import { accent, block, dim, warning } from './text.js'

const RECENT_TURNS = 5
const RECENT_ITEMS = 60
/**
 * What is still changing stays within this many lines above the controls. A window that shrinks pushes the top of the
 * screen into the scrollback, where nothing can be erased.
 */
const LIVE_LINES = 8

/** What the chat shows: the transcript, then an open question, the editor or a dialog, and the status. */
export class View {
  readonly screen: Screen
  readonly editor: PromptEditor
  question: Question | undefined
  dialog: { shown: Dialog<unknown>; close(result?: unknown): void } | undefined
  /** Prompts on their way to the server. */
  sending = 0
  /** Replaces the footer until the next key. */
  hint = ''
  /** A draft that waits for the open question to be answered. */
  aside = ''
  #printer = new Printer(process.cwd())
  /** What the next frame settles before the transcript, and after it. */
  #before: string[][] = []
  #notes: string[][] = []
  #signIn: EventOf<'sign-in'> | null = null
  #spinner: NodeJS.Timeout | undefined

  constructor(
    private readonly controller: Controller,
    completion: AutocompleteProvider,
    onKey: (key: string) => void,
  ) {
    this.screen = new Screen((size) => this.#frame(size), onKey)
    this.editor = new PromptEditor(this.screen, completion)
  }

  get columns(): number {
    return this.screen.terminal.columns
  }

  /** Adds lines to the scrollback that are no part of the session. */
  print(lines: string[]): void {
    this.#notes.push(lines)
    this.screen.requestRender()
  }

  /** An address stays in one piece, for the terminal to wrap, so that it can be clicked or copied. */
  say(text: string): void {
    const render = (line: string) =>
      /^https?:\/\/\S+$/.test(line) ? accent(harmless(line)) : block(line, this.columns)
    this.print(['', ...text.split('\n').flatMap(render)])
  }

  report({ message, hint }: Problem): void {
    this.print(renderNotice({ level: 'error', text: hint ? `${message}\n${hint}` : message }, this.columns))
  }

  /** Undefined when the person closes it. */
  ask<T>(dialog: Dialog<T>): Promise<T | undefined> {
    this.dialog?.close()
    this.screen.requestRender()
    return new Promise((resolve) => {
      const close = (result?: unknown): void => {
        this.dialog = undefined
        resolve(result as T | undefined)
      }
      this.dialog = { shown: dialog, close }
    })
  }

  /** Puts a text into the editor, in front of what is being typed there. */
  giveBack(text: string): void {
    this.editor.text = [text, this.editor.text].filter(Boolean).join('\n')
  }

  expand(): void {
    const lines = this.#printer.expand(this.controller.conversation?.transcript.items ?? [], this.columns)
    if (lines) this.print(lines)
    else this.hint = 'Nothing more is shortened.'
  }

  /** Settles what a running turn has said so far, which would otherwise be erased, and says how to come back. */
  leaveSession(farewell: string[]): void {
    const { columns, rows } = this.screen.terminal
    const { settled } = this.#printer.frame(this.controller.conversation?.transcript.items ?? [], false, {
      columns,
      rows,
    })
    this.#before.push(settled, ...this.#notes.splice(0), farewell)
    this.#printer = new Printer(process.cwd())
  }

  showRecent({ session, feed, transcript: { items } }: Conversation): void {
    const prompts = items.flatMap((item, index) => (item.kind === 'user' ? [{ text: item.text, index }] : []))
    for (const { text } of prompts) this.editor.remember(text)
    const start = Math.max(prompts.at(-RECENT_TURNS)?.index ?? 0, items.length - RECENT_ITEMS)
    this.#printer = new Printer(session.cwd, items[start - 1])
    const notes = [
      session.cwd !== process.cwd() && `This session works in ${session.cwd}`,
      (start > 0 || feed.hasEarlier) && `Earlier turns: oneworks show ${session.id}`,
    ]
    this.#before.push(
      ...this.#notes.splice(0),
      ...notes.map((note) => (note ? block(note, this.columns, dim, '') : [])),
    )
    this.screen.requestRender()
  }

  #frame(size: Size): Frame {
    const { conversation, cwd } = this.controller
    const { items = [], runningTurnId = null } = conversation?.transcript ?? {}
    const transcript = this.#printer.frame(items, runningTurnId !== null, size)
    this.#noticeRequests(conversation)
    const room = Math.max(Math.min(LIVE_LINES, Math.floor(size.rows / 3)), 2)
    const above = this.question
      ? this.#renderQuestion(this.question, { columns: size.columns, cwd }, room)
      : transcript.live.slice(-room)
    clearTimeout(this.#spinner)
    if ((conversation?.running || this.sending) && !this.question) {
      this.#spinner = setTimeout(this.screen.requestRender, SPINNER_MS).unref()
    }
    return {
      settled: [...this.#before.splice(0), transcript.settled, ...this.#notes.splice(0)].flat(),
      live: [...above, ...(this.dialog?.shown.render(size) ?? this.#renderControls(size.columns))],
    }
  }

  #noticeRequests(conversation: Conversation | undefined): void {
    const [opened] = conversation?.connected ? conversation.transcript.requests.values() : []
    if (opened !== this.question?.opened) {
      // A key that was chosen for a request must not become a prompt once someone else has answered it.
      if (this.question?.chosen(this.editor.shown)) this.editor.text = ''
      // Behind a dialog the choices would count as shown before they are.
      this.question = opened && !this.dialog ? new Question(opened, this.screen.requestRender) : undefined
      if (this.question) this.screen.terminal.write('\x07')
    }
    if (!opened && this.aside) {
      this.giveBack(this.aside)
      this.aside = ''
    }
    const signIn = conversation?.transcript.signIn ?? null
    if (signIn?.url && signIn.url !== this.#signIn?.url) this.say(`Sign in at this address:\n${signIn.url}`)
    if (signIn?.code && signIn.code !== this.#signIn?.code) this.say(`Your sign-in code is ${signIn.code}`)
    this.#signIn = signIn
  }

  #renderQuestion(question: Question, page: Page, room: number): string[] {
    if (!question.detailsSettled) {
      const details = question.renderDetails(page)
      if (details.length <= room) return details
      this.#notes.push(details)
      question.detailsSettled = true
      const { request } = question.opened
      if (request.kind === 'approval') this.#printer.skipDiffs(request.call.diffs)
    }
    return question.renderReminder(page)
  }

  #renderControls(columns: number): string[] {
    const { question, controller, editor } = this
    const { conversation } = controller
    const typing = editor.shown !== ''
    const above = question
      ? question.renderChoices(editor.shown, columns)
      : [...renderActivity({ conversation, sending: this.sending > 0, typing }, columns), '']
    const footer = this.hint ? block(this.hint, columns, warning) : [renderFooter(controller, columns)]
    return [...above, ...editor.render(columns, typing || !conversation?.running), ...footer]
  }
}
