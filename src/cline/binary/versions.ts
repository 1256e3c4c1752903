/** What a managed install uses unless `cli.version` says otherwise. */
export const PINNED_VERSION = '3.0.76'

/** The versions that pass the gate without `adapter verify`. CI runs the contract suite on the tested ones. */
export const ACCEPTED_VERSIONS: readonly { version: string; tested: boolean }[] = [
  // Its ACP source matches that of 3.0.57.
  { version: '3.0.54', tested: false },
  { version: '3.0.57', tested: true },
  { version: '3.0.65', tested: true },
  { version: PINNED_VERSION, tested: true },
]

export function isAccepted(version: string): boolean {
  return ACCEPTED_VERSIONS.some((accepted) => accepted.version === version)
}

export function acceptedList(): string {
  return ACCEPTED_VERSIONS.map(({ version }) => version).join(', ')
}
