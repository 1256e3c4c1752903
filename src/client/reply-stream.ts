export const BROKE_OFF = '[The reply broke off here, and starts again.]'

/**
 * One message of the model's, for an output that cannot take text back. When a reply is discarded and its retry
 * starts with the same words, only the rest is written. When it does not, a line says that the first try is void.
 */
export class ReplyStream {
  #written = ''
  /** What the retry has said so far, while all of that has been written already. */
  #retry: string | undefined

  get retrying(): boolean {
    return this.#retry !== undefined
  }

  /** Whether a notice comes in the middle of a reply that its retry may carry on, which the notice must not cut in two. */
  isInterruptedBy({ code }: { code: string }): boolean {
    return this.retrying || (code === 'provider_retry' && this.#written !== '')
  }

  /** Returns what to write for a piece of the reply. */
  add(piece: string): string {
    if (this.#retry === undefined) {
      this.#written += piece
      return piece
    }
    const [written, retry] = [this.#written, this.#retry + piece]
    if (written.length > retry.length && written.startsWith(retry)) {
      this.#retry = retry
      return ''
    }
    this.#written = retry
    this.#retry = undefined
    return retry.startsWith(written) ? retry.slice(written.length) : startAgain(retry)
  }

  discard(): void {
    if (this.#written) this.#retry = ''
  }

  /** Returns what is left to write when the message is over. */
  end(): string {
    const rest = this.#retry === undefined ? '' : startAgain(this.#retry)
    this.#written = ''
    this.#retry = undefined
    return rest
  }
}

function startAgain(retry: string): string {
  return `\n\n${BROKE_OFF}\n${retry && `\n${retry}`}`
}
