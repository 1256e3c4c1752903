import { setTimeout as sleep } from 'node:timers/promises'
import { matchesKey } from '@earendil-works/pi-tui'
import { connectApi } from '../../client/connection.js'
import { VERSION } from '../../platform/installation.js'
import { harmless } from '../../platform/terminal-text.js'
import { toProblem } from '../../protocol/errors.js'
import type { PermissionMode } from '../../protocol/modes.js'
import type { RunFlags } from '../flags.js'
import { Controller } from './controller.js'
import { EXIT, parseCommand, runCommand } from './slash-commands.js'
import { bold, dim } from './text.js'
import { View } from './view.js'

const NEXT_MODE: Partial<Record<PermissionMode, PermissionMode>> = { default: 'acceptEdits', acceptEdits: 'plan' }
/** How long leaving waits for what is still on its way to the server. */
const LEAVE_MS = 5000

/** Chats at the terminal until the user leaves. `prompt` may be empty. */
export async function chat(prompt: string, flags: RunFlags): Promise<void> {
  process.exitCode = await new Chat(flags).run(prompt)
}

/** Turns keys into actions. They run one after another, so that a prompt never overtakes a change of mode. */
class Chat {
  readonly #controller: Controller
  readonly #view: View
  #actions: Promise<void> = Promise.resolve()
  #leave: (exitCode: number) => void = () => {}
  /** After one Ctrl-C: the exit code that a second one leaves with. */
  #interrupted: number | undefined

  constructor(flags: RunFlags) {
    this.#controller = new Controller(connectApi(process.env), flags, {
      changed: () => this.#view.screen.requestRender(),
      attached: (conversation) => this.#view.showRecent(conversation),
      lost: ({ code, message }) => this.#view.report({ code, message }),
      suspend: (action) => this.#view.screen.suspend(action),
    })
    this.#view = new View(this.#controller, (key) => this.#onKey(key))
    this.#view.editor.onSubmit = (text) => this.#submit(text)
  }

  async run(prompt: string): Promise<number> {
    const { screen } = this.#view
    this.#view.print([`${bold('oneworks')} ${dim(`${VERSION} · ${harmless(process.cwd())} · /help`)}`])
    screen.start()
    let begun = false
    try {
      const exitCode = await new Promise<number>((resolve, reject) => {
        this.#leave = resolve
        process.once('SIGTERM', () => resolve(143))
        // If the start fails, what was typed meanwhile never runs.
        this.#actions = new Promise((ready) => this.#controller.begin().then(ready, reject))
        this.#act(async () => {
          begun = true
        })
        if (prompt) this.#send(prompt)
      })
      if (begun) await Promise.race([this.#actions, sleep(LEAVE_MS, undefined, { ref: false })])
      this.#view.leaving = true
      this.#view.print(this.#farewell(exitCode))
      return exitCode
    } finally {
      this.#controller.close()
      await screen.close()
    }
  }

  #onKey(key: string): void {
    const view = this.#view
    const interrupted = this.#interrupted
    this.#interrupted = undefined
    view.hint = ''
    const answer = view.questionHasKeys ? view.question?.answerFor(key) : undefined
    if (answer && view.question) {
      const { question } = view
      question.answered = true
      this.#act(
        () => this.#controller.answer(question.opened.requestId, answer),
        () => (question.answered = false),
      )
    } else if (matchesKey(key, 'ctrl+c')) interrupted === undefined ? this.#interrupt() : this.#leave(interrupted)
    else if (matchesKey(key, 'ctrl+d') && !view.editor.getText()) this.#leave(0)
    else if (matchesKey(key, 'ctrl+z') && process.platform !== 'win32') {
      void view.screen.suspend(async () => process.kill(0, 'SIGTSTP'))
    } else if (matchesKey(key, 'escape') && this.#busy && !view.editor.isShowingAutocomplete()) {
      this.#act(() => this.#controller.cancel())
    } else if (matchesKey(key, 'shift+tab')) {
      this.#act(() =>
        this.#controller.change({ permissionMode: NEXT_MODE[this.#controller.mode ?? 'plan'] ?? 'default' }),
      )
    } else if (matchesKey(key, 'tab') && view.question) view.question.focused = !view.questionHasKeys
    else if (!(view.questionHasKeys && matchesKey(key, 'enter'))) view.type(key)
  }

  get #busy(): boolean {
    return this.#view.sending > 0 || Boolean(this.#controller.conversation?.running)
  }

  #interrupt(): void {
    const { editor } = this.#view
    this.#interrupted = this.#busy ? 130 : 0
    this.#view.hint = 'Press Ctrl-C again to leave.'
    if (this.#busy) this.#act(() => this.#controller.cancel())
    else {
      this.#view.remember(editor.getExpandedText())
      editor.setText('')
    }
  }

  #submit(text: string): void {
    const command = parseCommand(text)
    this.#view.remember(text)
    if (!text) this.#act(() => this.#controller.carryOn())
    else if (!command) this.#send(text)
    else if (command.name === EXIT.name) this.#leave(0)
    else {
      this.#act(async () => {
        const reply = await runCommand(command.name, command.argument, this.#controller)
        if (reply) this.#view.say(reply)
      })
    }
  }

  /** A prompt that is refused goes back to the editor, as a paste, which folds a long one. */
  #send(text: string): void {
    const view = this.#view
    view.sending++
    this.#act(
      () => this.#controller.send(text).finally(() => view.sending--),
      () => view.editor.getText() || view.editor.handleInput(`\x1b[200~${text}\x1b[201~`),
    )
  }

  #act(action: () => Promise<void>, undo?: () => unknown): void {
    this.#actions = this.#actions.then(action).then(this.#view.screen.requestRender, (error: unknown) => {
      undo?.()
      this.#view.report(toProblem(error))
    })
  }

  #farewell(exitCode: number): string[] {
    const { conversation } = this.#controller
    if (!conversation) return []
    const { id, freshOnly } = conversation.session
    if (freshOnly) return ['', `This session cannot be resumed. Read it with: ${bold(`oneworks show ${id}`)}`]
    const going = conversation.running && exitCode !== 130 ? 'The turn goes on. ' : ''
    return ['', `${going}Resume with: ${bold(`oneworks --resume ${id}`)}`]
  }
}
