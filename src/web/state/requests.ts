import { useCallback, useEffect, useState } from 'react'
import { toProblem } from '../../protocol/errors.js'
import type { Problem } from '../../protocol/values.js'
import { route } from './route.js'
import { connection } from './session-list.js'
import { Store } from './store.js'

/** The latest outcome of a command that has no place of its own to show one. */
export const toast = new Store<{ problem: Problem } | { level: 'info' | 'warning'; text: string } | null>(null)
route.subscribe(() => toast.set(null))

let fading: ReturnType<typeof setTimeout> | undefined
toast.subscribe(() => {
  clearTimeout(fading)
  // Good news needs no answer.
  if (toast.value && 'level' in toast.value && toast.value.level === 'info')
    fading = setTimeout(() => toast.set(null), 8000)
})

const isOutage = (problem?: Problem | null): boolean =>
  /^(server_(lost|stopping)|unauthorized)$/.test(problem?.code ?? '')

/** Calls `listener` whenever the server is back after an outage. Returns the way to stop. */
function onReconnect(listener: () => void): () => void {
  let previous = connection.value
  return connection.subscribe(() => {
    if (connection.value === 'online' && (previous === 'offline' || previous === 'locked')) listener()
    previous = connection.value
  })
}
onReconnect(() => toast.value && 'problem' in toast.value && isOutage(toast.value.problem) && toast.set(null))

/** The last failure goes as the next command starts. */
export function attempt(work: Promise<unknown>): void {
  toast.set(null)
  work.catch((error) => toast.set({ problem: toProblem(error) }))
}

export type Action = {
  busy: boolean
  problem: Problem | null
  /** Never rejects; says whether the work succeeded. */
  run: (work: () => Promise<unknown>) => Promise<boolean>
  dismiss: () => void
}

export function useAction(): Action {
  const [busy, setBusy] = useState(false)
  const [problem, setProblem] = useState<Problem | null>(null)
  useEffect(() => onReconnect(() => setProblem((shown) => (isOutage(shown) ? null : shown))), [])
  const run = useCallback(async (work: () => Promise<unknown>) => {
    setBusy(true)
    setProblem(null)
    const outcome = await work().then(() => null, toProblem)
    setBusy(false)
    setProblem(outcome)
    return !outcome
  }, [])
  return { busy, problem, run, dismiss: useCallback(() => setProblem(null), []) }
}

export type Loaded<T> = { value?: T; problem?: Problem; reload: () => void }

/**
 * Runs `load` whenever it changes, so wrap it in `useCallback`. It runs again after an outage and when `version`
 * changes, with the old value kept on screen meanwhile.
 */
export function useLoaded<T>(load: (signal: AbortSignal) => Promise<T>, version?: unknown): Loaded<T> {
  const [result, setResult] = useState<{ of: unknown; value?: T; problem?: Problem }>()
  const [round, setRound] = useState(0)
  useEffect(() => {
    const stale = new AbortController()
    load(stale.signal)
      .then(
        (value) => ({ value }),
        (error) => ({ problem: toProblem(error) }),
      )
      .then((outcome) => stale.signal.aborted || setResult({ of: load, ...outcome }))
    return () => stale.abort()
  }, [load, round, version])
  const reload = useCallback(() => setRound((count) => count + 1), [])
  useEffect(() => onReconnect(reload), [reload])
  return { ...(result?.of === load ? result : {}), reload }
}
