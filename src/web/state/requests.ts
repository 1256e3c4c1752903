import { useCallback, useEffect, useState } from 'react'
import { toProblem } from '../../protocol/errors.js'
import type { Problem } from '../../protocol/values.js'
import { path } from './route.js'
import { Store } from './store.js'

/** The latest failure of a command that has no place of its own to show one. */
export const failure = new Store<Problem | null>(null)
path.subscribe(() => failure.set(null))

export function attempt(work: Promise<unknown>): void {
  work.catch((error) => failure.set(toProblem(error)))
}

export type Action = {
  busy: boolean
  problem: Problem | null
  /** Never rejects; says whether the work succeeded. */
  run: (work: () => Promise<unknown>) => Promise<boolean>
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ busy: false, problem: null })
  const run = useCallback(async (work: () => Promise<unknown>) => {
    setState({ busy: true, problem: null })
    const problem = await work().then(() => null, toProblem)
    setState({ busy: false, problem })
    return !problem
  }, [])
  return { ...state, run }
}

export type Loaded<T> = { value?: T; problem?: Problem; reload: () => void }

/** Runs `load` whenever it changes, so wrap it in `useCallback`. A reload keeps the old value on screen. */
export function useLoaded<T>(load: (signal: AbortSignal) => Promise<T>): Loaded<T> {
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
  }, [load, round])
  const reload = useCallback(() => setRound((count) => count + 1), [])
  return { ...(result?.of === load ? result : {}), reload }
}
