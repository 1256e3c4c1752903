import { useSyncExternalStore } from 'react'

/** A value outside React that components can follow. */
export class Store<T> {
  readonly #listeners = new Set<() => void>()

  constructor(public value: T) {}

  set(value: T): void {
    this.value = value
    for (const listener of this.#listeners) listener()
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }
}

export function useStore<T>(store: Store<T>): T {
  return useSyncExternalStore(store.subscribe, () => store.value)
}

/** A choice that the browser keeps and all tabs share. */
export function preference<T extends string>(key: string, fallback: T): Store<T> {
  const read = (): T => (localStorage.getItem(key) as T | null) ?? fallback
  const store = new Store(read())
  store.subscribe(() => localStorage.setItem(key, store.value))
  addEventListener('storage', (event) => event.key === key && store.set(read()))
  return store
}
