import { spawn } from '@lydell/node-pty'
import xterm from '@xterm/headless'
import { BIN } from './cline-cache.js'

export const KEYS = {
  enter: '\r',
  escape: '\x1b',
  tab: '\t',
  shiftTab: '\x1b[Z',
  up: '\x1b[A',
  down: '\x1b[B',
  ctrlC: '\x03',
  ctrlD: '\x04',
  ctrlG: '\x07',
  ctrlJ: '\n',
  ctrlO: '\x0f',
  ctrlQ: '\x11',
  ctrlR: '\x12',
  ctrlU: '\x15',
}

type Place = { project: string; env: Record<string, string | undefined> }
type Options = { columns?: number; rows?: number; cwd?: string; env?: Place['env']; program?: string }

/**
 * Runs `oneworks` in a real pseudo-terminal, with an emulator for its screen. Tests use `terminal()` from ./index.js,
 * which also closes it.
 */
export function openTerminal(box: Place, args: string[], options: Options = {}) {
  const size = { cols: options.columns ?? 100, rows: options.rows ?? 30 }
  const screen = new xterm.Terminal({ ...size, scrollback: 100_000, allowProposedApi: true })
  const variables = Object.entries({ ...box.env, TERM: 'xterm-256color', ...options.env })
  const child = spawn(options.program ?? process.execPath, options.program ? args : [BIN, ...args], {
    ...size,
    cwd: options.cwd ?? box.project,
    env: Object.fromEntries(variables.filter(([, value]) => value !== undefined)),
  })
  let raw = ''
  let ended = false
  child.onData((data) => {
    raw += data
    screen.write(data)
  })
  screen.onData((reply) => ended || child.write(reply))
  const exited = new Promise<number>((settle) => {
    child.onExit(({ exitCode, signal }) => {
      ended = true
      screen.write('', () => settle(signal ? 128 + signal : exitCode))
    })
  })

  /** The scrollback and the screen, a row a line. */
  const text = () => {
    const buffer = screen.buffer.active
    const rows = Array.from({ length: buffer.length }, (_, row) => buffer.getLine(row)?.translateToString().trimEnd())
    return rows.join('\n').trimEnd()
  }

  return {
    pid: child.pid,
    screen,
    /** The exit code. */
    exited,
    text,
    /** Every byte that the program wrote. */
    raw: () => raw,
    type: (keys: string) => child.write(keys),
    /** Types a line and presses Enter. */
    enter: (line = '') => child.write(line + KEYS.enter),
    paste: (pasted: string) => child.write(`\x1b[200~${pasted}\x1b[201~`),
    resize(columns: number, rows: number) {
      screen.resize(columns, rows)
      child.resize(columns, rows)
    },
    /** Waits until `text()` holds this, and fails with the screen if it never does. */
    waitFor(wanted: string | RegExp, timeoutMs = 60_000) {
      return new Promise<void>((resolve, reject) => {
        const finish = (error?: Error) => {
          clearTimeout(timer)
          watch.dispose()
          error ? reject(error) : resolve()
        }
        const check = () => (typeof wanted === 'string' ? text().includes(wanted) : wanted.test(text())) && finish()
        const timer = setTimeout(() => finish(new Error(`Never saw ${wanted} on:\n${text()}`)), timeoutMs)
        const watch = screen.onWriteParsed(check)
        check()
      })
    },
    async close() {
      if (!ended) child.kill('SIGKILL')
      await exited
    },
  }
}
