import { setTimeout as sleep } from 'node:timers/promises'
import { CURSOR_MARKER, isKeyRelease, ProcessTerminal, visibleWidth } from '@earendil-works/pi-tui'

/** `settled` lines are written once and join the scrollback. `live` lines follow them until the next frame. */
export type Frame = { settled: string[]; live: string[] }
export type Size = { columns: number; rows: number }

const FRAME_MS = 16
/** pi-tui changes the keyboard mode 150 ms after it starts, even if it has been stopped by then. */
const NEGOTIATION_MS = 160
const RESET = '\x1b[0m'
const atOnce = (output: string): string => `\x1b[?2026h${output}\x1b[?2026l`
const unwrapped = (output: string): string => `\x1b[?7l${output}\x1b[?7h`
const up = (rows: number): string => (rows > 0 ? `\x1b[${rows}A` : '')

/**
 * The terminal, in raw mode. pi-tui's own screen is not used: on a resize it erases the scrollback, the shell's
 * included, and each of its frames costs as much as the whole conversation.
 */
export class Screen {
  readonly terminal = new ProcessTerminal()
  #aboveCursor: string[] = []
  #timer: NodeJS.Timeout | undefined
  #drawnAt = 0
  #started = false
  #closed = false
  #negotiated: Promise<void> | undefined

  constructor(
    private readonly frame: (size: Size) => Frame,
    private readonly onKey: (key: string) => void,
  ) {}

  start(): void {
    this.#started = true
    this.terminal.start((key) => {
      if (isKeyRelease(key)) return
      this.onKey(key)
      this.requestRender()
    }, this.requestRender)
    this.#negotiated = sleep(NEGOTIATION_MS)
    process.on('exit', this.#restore)
    this.terminal.hideCursor()
    this.#draw()
  }

  /** Writes what has settled, erases the rest, and gives the terminal back for good. */
  async close(): Promise<void> {
    this.#closed = true
    await this.#stop()
  }

  /** Lends the terminal to code that asks its own questions. */
  async suspend<T>(action: () => Promise<T>): Promise<T> {
    await this.#stop()
    try {
      return await action()
    } finally {
      if (!this.#closed && !this.#started) this.start()
    }
  }

  async #stop(): Promise<void> {
    await this.#negotiated
    if (!this.#started) return
    this.#started = false
    this.#draw()
    this.#restore()
    process.off('exit', this.#restore)
  }

  readonly #restore = (): void => {
    this.terminal.showCursor()
    this.terminal.stop()
  }

  readonly requestRender = (): void => {
    const wait = Math.max(this.#drawnAt + FRAME_MS - performance.now(), 0)
    if (this.#started) this.#timer ??= setTimeout(() => this.#draw(), wait)
  }

  #draw(): void {
    clearTimeout(this.#timer)
    this.#timer = undefined
    const { columns, rows } = this.terminal
    const frame = this.frame({ columns, rows })
    const live = this.#started ? frame.live.slice(-rows) : []
    // A terminal that became narrower has wrapped the lines of the last frame.
    const climb = this.#aboveCursor.reduce((sum, line) => sum + (Math.ceil(visibleWidth(line) / columns) || 1), 0)
    // The hidden cursor rests at the caret, where an input method opens its window.
    const caretRow = Math.max(
      live.findIndex((line) => line.includes(CURSOR_MARKER)),
      0,
    )
    const caretColumn = visibleWidth(live[caretRow]?.split(CURSOR_MARKER).at(-2) ?? '')
    const settled = frame.settled.map((line) => `${line}${RESET}\r\n`).join('')
    const shown = live.map((line) => `${line.replace(CURSOR_MARKER, '').trimEnd()}${RESET}`).join('\r\n')
    // The first row is cleared apart: tmux copies the screen to its history when all of it is erased at once.
    const erase = `\r${up(climb)}\x1b[K\x1b[C\x1b[J\r`
    const rest = `${up(live.length - 1 - caretRow)}\x1b[${caretColumn + 1}G`
    this.terminal.write(atOnce(erase + settled + unwrapped(shown) + rest))
    this.#aboveCursor = live.slice(0, caretRow).map((line) => line.trimEnd())
    this.#drawnAt = performance.now()
  }
}
