import { setTimeout as sleep } from 'node:timers/promises'
import { type KeyId, matchesKey } from '@earendil-works/pi-tui'
import { connectApi } from '../../client/connection.js'
import { VERSION } from '../../platform/installation.js'
import { harmless } from '../../platform/terminal-text.js'
import type { RunFlags } from '../flags.js'
import { Actions } from './actions.js'
import { answerKey } from './answering.js'
import { COMMANDS } from './commands/index.js'
import { Completion } from './completion.js'
import { Controller } from './controller.js'
import { bold, dim } from './text.js'
import { View } from './view.js'

/** How long leaving waits for what is still on its way to the server. */
const LEAVE_MS = 5000

/** Chats at the terminal until the user leaves. `prompt` may be empty. */
export async function chat(prompt: string, flags: RunFlags): Promise<void> {
  process.exitCode = await new Chat(flags).run(prompt)
}

/** The chat's life, and what each key does in it. */
class Chat {
  readonly #controller: Controller
  readonly #view: View
  readonly #actions: Actions
  #leave: (exitCode: number) => void = () => {}
  /** After one Ctrl-C: the exit code that a second one leaves with. */
  #interrupted: number | undefined

  constructor(flags: RunFlags) {
    this.#controller = new Controller(connectApi(process.env), connectApi(process.env, { start: false }), flags, {
      changed: () => this.#view.screen.requestRender(),
      detaching: () => this.#view.leaveSession(this.#farewell()),
      attached: (conversation) => this.#view.showRecent(conversation),
      lost: ({ code, message }) => this.#view.report({ code, message }),
      suspend: (action) => this.#view.screen.suspend(action),
    })
    this.#view = new View(this.#controller, new Completion(COMMANDS, this.#controller), (key) => this.#onKey(key))
    this.#actions = new Actions(this.#controller, this.#view, () => this.#leave(0))
  }

  async run(prompt: string): Promise<number> {
    const { screen } = this.#view
    this.#view.print([`${bold('oneworks')} ${dim(`${VERSION} · ${harmless(process.cwd())} · /help`)}`])
    screen.start()
    try {
      const exitCode = await new Promise<number>((resolve, reject) => {
        this.#leave = resolve
        process.once('SIGTERM', () => resolve(143))
        this.#actions.begin(prompt).catch(reject)
      })
      this.#view.dialog?.close()
      await Promise.race([this.#actions.finished, sleep(LEAVE_MS, undefined, { ref: false })])
      this.#view.leaveSession(this.#farewell(exitCode === 130))
      return exitCode
    } finally {
      await Promise.all([this.#controller.close(), screen.close()])
    }
  }

  #onKey(key: string): void {
    const view = this.#view
    const actions = this.#actions
    const { editor, dialog } = view
    const is = (...names: KeyId[]): boolean => names.some((name) => matchesKey(key, name))
    const interrupted = this.#interrupted
    this.#interrupted = undefined
    view.hint = ''
    if (dialog) {
      const closing = is('escape', 'ctrl+c', 'ctrl+d')
      const result = closing ? undefined : dialog.shown.type(key)
      if (closing || result !== undefined) dialog.close(result)
    } else if (is('ctrl+c')) interrupted === undefined ? this.#interrupt() : this.#leave(interrupted)
    else if (is('ctrl+d') && !editor.shown) this.#leave(0)
    else if (is('ctrl+z') && process.platform !== 'win32')
      void view.screen.suspend(async () => process.kill(0, 'SIGTSTP'))
    else if (is('escape') && actions.busy && !editor.suggesting) actions.cancel()
    else if (is('shift+tab')) actions.cycleMode()
    else if (is('ctrl+o')) view.expand()
    else if (is('ctrl+g')) actions.editExternally()
    else if (is('ctrl+r')) actions.command('retry')
    else if (is('ctrl+q')) actions.queueDraft()
    else if (!answerKey(key, view, actions)) {
      const submitted = editor.type(key)
      if (submitted !== undefined) actions.submit(submitted)
    }
  }

  #interrupt(): void {
    const { editor } = this.#view
    const { busy } = this.#actions
    this.#interrupted = busy ? 130 : 0
    this.#view.hint = 'Press Ctrl-C again to leave.'
    if (busy) this.#actions.cancel()
    else {
      editor.remember(editor.text)
      editor.text = ''
    }
  }

  #farewell(cancelled = false): string[] {
    const conversation = this.#controller.used
    if (!conversation) return []
    const { id, freshOnly, jobs } = conversation.session
    if (freshOnly) return ['', `This session cannot be resumed. Read it with: ${bold(`oneworks show ${id}`)}`]
    const going = conversation.running && !cancelled ? 'The turn goes on. ' : jobs ? 'Its jobs go on. ' : ''
    return ['', `${going}Resume with: ${bold(`oneworks --resume ${id}`)}`]
  }
}
