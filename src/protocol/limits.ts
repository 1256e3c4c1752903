import { OneworksError } from './errors.js'

const MiB = 1024 * 1024

/** Every size and count past which input is refused. docs/reliability.md lists them for users. */
export const LIMITS = {
  promptBytes: 8 * MiB,
  textAttachmentBytes: 2 * MiB,
  imageAttachmentBytes: 3.75 * MiB,
  /** Of one prompt together. It is 8 MiB in base64, which is all that Cline puts in a request. */
  promptImageBytes: 6 * MiB,
  attachments: 20,
  requestBytes: 48 * MiB,
  configBytes: 1 * MiB,
  agentLineBytes: 64 * MiB,
  queuedPrompts: 100,
  commandsInACall: 64,
  pagesInACall: 20,
  /** How far into a page its text is looked for. */
  fetchedPageBytes: 20 * MiB,
  /** Of one command's output, on disk. */
  keptOutputBytes: 96 * MiB,
  /** The rest are only counted. */
  filesInAChangesEvent: 200,
  agentsInACall: 6,
  agentsInATurn: 30,
  /** Below one session, however deep. */
  agentsAtOnce: 12,
  agentDepth: 2,
  historyArtifactBytes: 50 * MiB,
  historyArtifactDepth: 200,
  historyArtifactObjects: 1_000_000,
  historyDatabaseBytes: 2048 * MiB,
} as const

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`
  return bytes < MiB ? `${Math.round(bytes / 1024)} KiB` : `${Number((bytes / MiB).toFixed(2))} MiB`
}

export function requestTooLarge(): OneworksError {
  return new OneworksError(
    'limit_exceeded',
    `The request is over the limit of ${formatBytes(LIMITS.requestBytes)}.`,
    'Send less at once.',
  )
}
