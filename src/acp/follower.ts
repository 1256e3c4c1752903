import type { Api } from '../protocol/api.js'
import type { StoredEvent } from '../protocol/events.js'
import type { Editor } from './editor.js'
import type { Updates } from './updates.js'

/** Shows the editor each event of a session once and in order, whether its own turn or another client's brings it. */
export class Follower {
  /** The turn that the editor started last. */
  ownTurn = ''
  #sent: Promise<void> = Promise.resolve()
  #watching: AbortController | undefined

  constructor(
    private readonly api: Api,
    private readonly editor: Editor,
    private readonly updates: Updates,
    private readonly session: string,
  ) {}

  /** An event of the editor's own turn, after whatever it has missed. */
  async showOwn(event: StoredEvent): Promise<void> {
    const after = this.updates.cursor
    if (event.seq > after + 1) {
      for await (const missed of this.api.followEvents({ session: this.session, after })) {
        if (missed.seq >= event.seq) break
        await this.#show(missed)
      }
    }
    await this.#show(event)
  }

  /** Streams what other clients do, until `pause` or the server's end. */
  watch(onTurnEnded: () => Promise<void>): void {
    this.pause()
    this.#watching = new AbortController()
    const { signal } = this.#watching
    const follow = async (): Promise<void> => {
      for await (const event of this.api.followEvents({ session: this.session, after: this.updates.cursor }, signal)) {
        if (signal.aborted) return
        await this.#show(event)
        if (event.type === 'turn.ended') await onTurnEnded()
      }
    }
    follow().catch(() => {})
  }

  pause(): void {
    this.#watching?.abort()
  }

  #show(event: StoredEvent): Promise<void> {
    if (event.seq <= this.updates.cursor) return this.#sent
    const updates = this.updates.next(event, this.ownTurn)
    this.#sent = this.#sent.then(() => this.editor.send(updates))
    return this.#sent
  }
}
