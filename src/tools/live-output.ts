import { formatBytes } from '../protocol/limits.js'

/** A command that is over by then shows its output only once, at its end. */
const FIRST_MS = 25
const USUAL = { everyMs: 100, characters: 16_000 }
/** Once this much is in the log, a call only shows that it is alive. */
const FLOOD = { after: 1_000_000, everyMs: 2000, characters: 2000 }

/** Passes a call's output on as it comes, in pieces that are few and small enough to be stored. */
export class LiveOutput {
  #waiting = ''
  #skipped = 0
  #sent = 0
  #timer: NodeJS.Timeout | undefined
  #lastSource: string | undefined

  /** With several commands, `labelled` names the one that each run of lines comes from. */
  constructor(
    private readonly send: (text: string) => void,
    private readonly labelled: boolean,
  ) {}

  add(source: string, text: string): void {
    const pace = this.#sent > FLOOD.after ? FLOOD : USUAL
    const label = this.labelled && source !== this.#lastSource ? `${this.#lastSource ? '\n' : ''}── ${source}\n` : ''
    this.#lastSource = source
    const all = this.#waiting + label + text
    this.#waiting = all.slice(-pace.characters)
    this.#skipped += all.length - this.#waiting.length
    this.#timer ??= setTimeout(() => this.#flush(), this.#sent ? pace.everyMs : FIRST_MS)
  }

  /** `last` follows whatever has been shown, if anything has. */
  end(last = ''): void {
    this.#waiting += last
    if (this.#sent) this.#flush()
    clearTimeout(this.#timer)
  }

  #flush(): void {
    const text = (this.#skipped ? `\n[… ${formatBytes(this.#skipped)} not shown …]\n` : '') + this.#waiting
    clearTimeout(this.#timer)
    this.#timer = undefined
    this.#waiting = ''
    this.#skipped = 0
    this.#sent += text.length
    if (text) this.send(text.toWellFormed())
  }
}
