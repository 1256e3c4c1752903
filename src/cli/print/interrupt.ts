import { isatty } from 'node:tty'
import { OneworksError } from '../../protocol/errors.js'

/** Aborts at the first SIGINT or SIGTERM, so that the command can wind down. A second one exits at once. */
export function onInterrupt(): AbortSignal {
  const interrupted = new AbortController()
  const onSignal = (): void => {
    if (interrupted.signal.aborted) process.exit(130)
    interrupted.abort(new OneworksError('cancelled', 'Cancelled.'))
  }
  process.on('SIGINT', onSignal).on('SIGTERM', onSignal)
  return interrupted.signal
}

/**
 * Node undoes what `nohup` does to SIGHUP as it starts. What remains to be seen is that `nohup` takes the standard
 * streams off the terminal; that of macOS leaves stdin.
 */
export function honourNohup(): void {
  const streams = process.platform === 'darwin' ? [1, 2] : [0, 1, 2]
  if (!streams.some(isatty)) process.on('SIGHUP', () => {})
}
