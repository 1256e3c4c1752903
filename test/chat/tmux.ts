import { execFileSync, spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { BIN } from '../support/cline-cache.js'

export const HAS_TMUX = !spawnSync('tmux', ['-V']).error

/** Runs `oneworks` in a tmux server of its own, which reflows its text otherwise than the emulator does. */
export function inTmux(box, args: string[], env = {}) {
  const tmux = (...words: string[]) =>
    execFileSync('tmux', ['-u', '-S', join(box.root, 'tmux'), '-f', '/dev/null', ...words], {
      cwd: box.project,
      env: { ...box.env, ...env },
      encoding: 'utf8',
    })
  tmux('new-session', '-d', '-x', '100', '-y', '30', process.execPath, BIN, ...args)
  onTestFinished(() => void tmux('kill-server'))
  const text = () => tmux('capture-pane', '-p', '-S', '-').trimEnd()
  return {
    text,
    type: (keys: string) => void tmux('send-keys', '-l', keys),
    resize: (columns: number, rows: number) => void tmux('resize-window', '-x', `${columns}`, '-y', `${rows}`),
    waitFor: (wanted: string | RegExp) => expect.poll(text, { interval: 100 }).toMatch(wanted),
  }
}
