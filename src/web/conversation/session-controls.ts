import { createContext } from 'react'

/** What stands beside or over a conversation. A review with no `turn` shows the last that changed files. */
export type Panel = { kind: 'review'; turn?: number | 'all'; path?: string } | { kind: 'jobs' }

export type SessionControls = {
  showPanel: (panel: Panel | undefined) => void
  offerRewind: (turnId: string) => void
}

/** Null in a preview, where a transcript can only be read. */
export const Controls = createContext<SessionControls | null>(null)
