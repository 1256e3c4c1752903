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
