import { OneworksError, toProblem } from '../../protocol/errors.js'
import type { Answer } from '../../protocol/events.js'
import { ownCommandIn, parseCommand } from '../../protocol/view/prompt-token.js'
import { nextMode } from '../../protocol/wording.js'
import type { Context } from './commands/command.js'
import { COMMANDS } from './commands/index.js'
import type { Controller } from './controller.js'
import type { Question } from './question.js'
import type { View } from './view.js'

/** What the person asks for. Actions run one after another, so that a prompt never overtakes a change of mode. */
export class Actions {
  #queue: Promise<void> = Promise.resolve()
  #begun = false
  /** The turns that the server has not accepted yet. */
  #unsent: string[] = []
  /** What was typed before the earlier sessions' prompts had been read. */
  #typedEarly: string[] | undefined = []
  readonly #context: Context

  constructor(
    private readonly controller: Controller,
    private readonly view: View,
    private readonly leave: () => void,
  ) {
    this.#context = { api: controller.api, controller, view, leave, queue: (text) => this.#send(text, false) }
  }

  get busy(): boolean {
    return this.view.sending > 0 || Boolean(this.controller.conversation?.running)
  }

  /** Settles when nothing is on its way to the server. */
  get finished(): Promise<void> {
    return this.#begun ? this.#queue : Promise.resolve()
  }

  /** If this fails, what was typed meanwhile never runs. */
  begin(prompt: string): Promise<void> {
    const beginning = this.controller.begin()
    this.#queue = new Promise((ready) => beginning.then(ready, () => {}))
    this.#act(async () => {
      this.#begun = true
      this.#recallEarlier().catch(() => {})
    })
    if (prompt) {
      this.#remember(prompt)
      this.#send(prompt, true)
    }
    return beginning
  }

  /** What Enter does with the editor's text. */
  submit(text: string): void {
    const { question } = this.view
    const command = parseCommand(text)
    const own = ownCommandIn(text)
    const answer = question?.answerIn(text)
    if (!text) this.#act(() => this.#carryOn())
    else if (command?.name === 'exit') this.leave()
    else if (command && COMMANDS.some(({ name }) => name === command.name)) this.command(command.name, command.argument)
    else if (command) this.#expand(command.name, text)
    else if (own) this.#start(text, (turnId) => this.controller.runCommand(turnId, own))
    else if (question && answer) this.answer(question, answer, text)
    else this.#send(text, true)
    this.#remember(text)
  }

  /** Sends the editor's text as a turn of its own, after the running one. */
  queueDraft(): void {
    const text = this.view.editor.text.trimEnd()
    if (!text) return
    this.view.editor.text = ''
    if (parseCommand(text) || ownCommandIn(text)) this.submit(text)
    else {
      this.#remember(text)
      this.#send(text, false)
    }
  }

  command(name: string, argument = ''): void {
    this.#act(() => this.#run(name, argument))
  }

  /** `typed` goes back to the editor if the answer is refused, as it is when someone else answered first. */
  answer(question: Question, answer: Answer, typed = ''): void {
    const { requestId } = question.opened
    question.answered = true
    this.#act(
      async () => {
        await this.controller.api.answerRequest({ session: await this.controller.open(), requestId, answer })
      },
      () => {
        question.answered = false
        this.view.giveBack(typed)
      },
    )
  }

  /** The turn is named as the key is pressed, so that a second press, or a late one, cannot end the turn after it. */
  cancel(): void {
    const turnId = this.controller.conversation?.transcript.runningTurnId ?? this.#unsent[0]
    this.#act(async () => {
      const { conversation, api } = this.controller
      if (turnId && conversation?.connected) await api.cancelTurn({ session: conversation.session.id, turnId })
    })
  }

  cycleMode(): void {
    this.#act(() => this.controller.change({ permissionMode: nextMode(this.controller.mode ?? 'default') }))
  }

  /** It needs no server, so it does not wait for one. */
  editExternally(): void {
    const { editor, screen } = this.view
    const edit = async (): Promise<void> => {
      editor.text = await (await import('./external-editor.js')).editExternally(editor.text)
    }
    screen.suspend(edit).catch((error: unknown) => this.view.report(toProblem(error)))
  }

  /** Enter on an empty line. */
  async #carryOn(): Promise<void> {
    const { conversation, api } = this.controller
    if (conversation?.offer === 'held') await api.runQueue({ session: conversation.session.id })
    else if (conversation?.offer === 'plan') await this.#run('approve', '')
    else conversation?.follow()
  }

  async #run(name: string, argument: string): Promise<void> {
    const reply = await COMMANDS.find((command) => command.name === name)?.run(argument, this.#context)
    if (typeof reply === 'string') this.view.say(reply)
    else if (reply) this.view.print(['', ...reply])
  }

  /** The host expands a workflow or a skill. Any other plain name is a slip, which would only puzzle the model. */
  #expand(name: string, text: string): void {
    this.#start('', async (turnId) => {
      const known = (await this.controller.readPromptCommands()).some((command) => command.name === name)
      if (!known && /^[a-z-]+$/.test(name) && !text.includes('\n')) {
        throw new OneworksError('usage', `/${name} is not a command.`, '/help lists them.')
      }
      await this.controller.send(turnId, text, false)
    })
  }

  #send(text: string, steer: boolean): void {
    this.#start(text, (turnId) => this.controller.send(turnId, text, steer))
  }

  /** A prompt that is refused goes back to the editor. */
  #start(text: string, start: (turnId: string) => Promise<void>): void {
    const turnId = crypto.randomUUID()
    this.#unsent.push(turnId)
    this.view.sending++
    this.#act(
      () =>
        start(turnId).finally(() => {
          this.view.sending--
          this.#unsent.shift()
        }),
      () => this.view.giveBack(text),
    )
  }

  #remember(text: string): void {
    this.#typedEarly?.push(text)
    this.view.editor.remember(text)
  }

  /** The editor only adds to the front of its history, so what is newer than these is added again. */
  async #recallEarlier(): Promise<void> {
    const earlier = await this.controller.earlierPrompts()
    const here = this.controller.conversation?.transcript.items.filter(({ kind }) => kind === 'user') ?? []
    const newer = [...here.map(({ text }) => text), ...(this.#typedEarly ?? [])]
    this.#typedEarly = undefined
    const older = earlier.filter((text) => !newer.includes(text))
    if (older.length) for (const text of [...older, ...newer]) this.view.editor.remember(text)
  }

  #act(action: () => Promise<void>, undo?: () => unknown): void {
    this.#queue = this.#queue.then(action).then(this.view.screen.requestRender, (error: unknown) => {
      undo?.()
      this.view.report(toProblem(error))
    })
  }
}
