import { setTimeout as sleep } from 'node:timers/promises'
import { stripVTControlCharacters } from 'node:util'
import { CURSOR_MARKER, isKeyRelease, ProcessTerminal, visibleWidth } from '@earendil-works/pi-tui'

/** `settled` lines are written once and join the scrollback. `live` lines follow them until the next frame. */
export type Frame = { settled: string[]; live: string[] }
export type Size = { columns: number; rows: number }

const FRAME_MS = 16
/** pi-tui changes the keyboard mode 150 ms after it starts, even if it has been stopped by then. */
const NEGOTIATION_MS = 160
/**
 * While a window is dragged, the terminal is always a size ahead of the one that it last reported, and a frame would
 * erase the wrong rows. tmux reports a size every 250 ms.
 */
const RESIZE_MS = 400
const RESET = '\x1b[0m'
const atOnce = (output: string): string => `\x1b[?2026h${output}\x1b[?2026l`
const unwrapped = (output: string): string => `\x1b[?7l${output}\x1b[?7h`
const up = (rows: number): string => (rows > 0 ? `\x1b[${rows}A` : '')
/**
 * Marks the cursor's row as the continuation of the row above, and moves there. xterm.js moves its cursor down for each
 * line that a resize wraps, also below the cursor, but leaves alone the rows that are joined to the cursor's.
 * Erasing the upper row takes the mark off again in the terminals that keep it there, such as tmux.
 */
const JOIN_ROW_ABOVE = `${up(1)}\x1b[9999G  ${up(1)}\x1b[2K`

/**
 * The terminal, in raw mode. pi-tui's own screen is not used: on a resize it erases the scrollback, the shell's
 * included, and each of its frames costs as much as the whole conversation.
 */
export class Screen {
  readonly terminal = new ProcessTerminal()
  #aboveCursor: string[] = []
  #caretColumn = 0
  #timer: NodeJS.Timeout | undefined
  #nextFrameAt = 0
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
    }, this.#resized)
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
    const wait = Math.max(this.#nextFrameAt - performance.now(), 0)
    if (this.#started) this.#timer ??= setTimeout(() => this.#draw(), wait)
  }

  readonly #resized = (): void => {
    clearTimeout(this.#timer)
    this.#timer = undefined
    this.#nextFrameAt = performance.now() + RESIZE_MS
    this.requestRender()
  }

  #draw(): void {
    clearTimeout(this.#timer)
    this.#timer = undefined
    const { columns, rows } = this.terminal
    const frame = this.frame({ columns, rows })
    const live = this.#started ? frame.live.slice(-rows) : []
    // A terminal that became narrower has wrapped the lines of the last frame.
    const climb = this.#aboveCursor.reduce((sum, line) => sum + rowsOf(line, columns), 0)
    // The hidden cursor rests at the caret, where an input method opens its window.
    const caretRow = Math.max(
      live.findIndex((line) => line.includes(CURSOR_MARKER)),
      0,
    )
    const caretColumn = visibleWidth(live[caretRow]?.split(CURSOR_MARKER).at(-2) ?? '')
    const settled = frame.settled.map((line) => `${line}${RESET}\r\n`).join('')
    const lines = live.map((line) => line.replace(CURSOR_MARKER, '').trimEnd())
    // Where the caret's own row has wrapped, backspaces follow it back to its start.
    const top = `${'\b'.repeat(this.#caretColumn)}\r${up(climb)}`
    // The first row is cleared apart: tmux copies the screen to its history when all of it is erased at once.
    const erase = `${top}\x1b[K\x1b[C\x1b[J\r`
    const below = Math.max(lines.length - 1 - caretRow, 0)
    const room = `${'\n'.repeat(caretRow + below)}${JOIN_ROW_ABOVE.repeat(below)}\r${up(caretRow)}`
    // A line feed would part the joined rows.
    const shown = lines.map((line) => line + RESET).join('\r\x1b[B')
    this.terminal.write(atOnce(`${erase}${settled}${room}${unwrapped(shown)}${up(below)}\x1b[${caretColumn + 1}G`))
    this.#aboveCursor = lines.slice(0, caretRow)
    this.#caretColumn = caretColumn
    this.#nextFrameAt = performance.now() + FRAME_MS
  }
}

/** How many rows a terminal wraps a line to. A wide character that does not fit a row's last cell starts the next. */
function rowsOf(line: string, columns: number): number {
  if (visibleWidth(line) <= columns) return 1
  let [rows, used] = [1, 0]
  for (const { segment } of new Intl.Segmenter().segment(stripVTControlCharacters(line))) {
    const width = visibleWidth(segment)
    if (used + width > columns) [rows, used] = [rows + 1, 0]
    used += width
  }
  return rows
}
