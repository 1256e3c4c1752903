import type { RelayedTurn } from '../../src/cline/relay/relay.js'

/** A turn that allows no provider tool, leaves the effort to the provider, and records all that the relay tells it. */
export function recordingTurn(notesFolder: string, settings: Partial<RelayedTurn> = {}) {
  const record = { failures: [], retries: [], discards: [], usages: [], waits: [], providerTools: [] }
  const turn: RelayedTurn = {
    effort: undefined,
    window: null,
    providerTools: { search: false, images: false },
    notesFolder,
    admit: () => undefined,
    onActivity() {},
    onWaiting: (host) => record.waits.push(host),
    onFailure: (problem, retry) => record[retry ? 'retries' : 'failures'].push(problem),
    onDiscard: (text) => void record.discards.push(text),
    onUsage: (usage, context) => record.usages.push(usage && { ...usage, context }),
    onProviderTool: (name, input, output) => record.providerTools.push({ name, input, output }),
    ...settings,
  }
  return { turn, record }
}
