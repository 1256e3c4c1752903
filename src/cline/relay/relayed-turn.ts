import type { Effort } from '../../protocol/modes.js'
import type { Problem, Usage } from '../../protocol/values.js'

/** The prompt on whose behalf the relay works. */
export type RelayedTurn = {
  /** Undefined leaves it to the provider. */
  effort: Effort | undefined
  window: number | null
  /** Tools that the provider runs by itself, so that nobody can be asked. The others are never offered. */
  providerTools: { search: boolean; images: boolean }
  /** Private. It lasts as long as the session, and is copied to forks. The relay creates it. */
  notesFolder: string
  /** Sees each of Cline's requests first, once. A problem refuses it. */
  admit(body: Buffer): Problem | undefined
  /** Bytes came from the provider, or a wait that it asked for goes on. */
  onActivity(): void
  /** The provider has been silent for `seconds`. */
  onWaiting(host: string, seconds: number): void
  /**
   * A request failed. The message holds the provider's words, and needs nothing from Cline's error. Without `retry`, the
   * prompt will fail. "Too long" has the code `context_overflow`, and `window` where the provider states it.
   */
  onFailure(problem: Problem & { window?: number }, retry: boolean): void
  /**
   * The reply so far, whose text was `text`, broke off a second or more ago, and another is about to take its place.
   * Nothing of the new one goes to Cline until this returns, so it may wait for Cline to have passed `text` on.
   */
  onDiscard(text: string): void | Promise<void>
  /** Once for each answered request, before Cline gets its end. `costUsd` is null unless the provider states it. */
  onUsage(usage: Usage | null, contextTokens: number | null): void
  /** Only Google's search. Cline reports the others itself, as calls for which it asked no permission. */
  onProviderTool(name: string, input: unknown, output: string): void
}
