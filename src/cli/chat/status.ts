import { truncateToWidth } from '@earendil-works/pi-tui'
import { approvesAll } from '../../protocol/modes.js'
import type { Session, Usage } from '../../protocol/values.js'
import type { Controller } from './controller.js'
import type { Conversation } from './conversation.js'
import { accent, bad, clip, count, dim, warning } from './text.js'

export const SPINNER_MS = 100
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'
const SHOWN_QUEUED = 3
const ACTIVITIES: Partial<Record<Session['status'], string>> = {
  queued: 'Waiting for another session to finish',
  starting: 'Starting Cline',
  authenticating: 'Signing in',
  stopping: 'Stopping',
}

/** The lines above the editor: what is happening, and what waits. `sending` is true until the server has a prompt. */
export function renderActivity(conversation: Conversation | undefined, sending: boolean, columns: number): string[] {
  const spinner = accent(SPINNER.charAt(Math.floor(Date.now() / SPINNER_MS) % SPINNER.length))
  const lines: string[] = []
  if (conversation?.running) {
    const started = conversation.transcript.items.findLast(({ kind }) => kind === 'user')
    const seconds = started ? Math.max(Math.floor((Date.now() - Date.parse(started.at)) / 1000), 0) : 0
    const elapsed = seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`
    lines.push(`${spinner} ${ACTIVITIES[conversation.session.status] ?? 'Working'} ${dim(`${elapsed} · Esc cancels`)}`)
  } else if (sending) lines.push(`${spinner} Sending`)
  else if (conversation?.connected === false) lines.push(warning('! Not connected. Enter connects again.'))
  else if (conversation?.held)
    lines.push(warning('! These prompts have not run. Enter runs them; /unqueue drops them.'))
  const queued = [...(conversation?.transcript.queued.values() ?? [])]
  for (const { text } of queued.slice(0, SHOWN_QUEUED)) lines.push(dim(`  queued: ${clip(text, columns - 10)}`))
  if (queued.length > SHOWN_QUEUED) lines.push(dim(`  and ${count(queued.length - SHOWN_QUEUED, 'more prompt')}`))
  return lines.length ? ['', ...lines] : []
}

/** The line under the editor. The mode comes first, so that a narrow terminal still shows it. */
export function renderFooter({ mode, model, conversation, attachments }: Controller, columns: number): string {
  const style = mode && approvesAll(mode) ? bad : mode === 'default' ? dim : accent
  const usage = conversation?.session.usage
  const files = attachments.map(({ name }) => accent(`+ ${clip(name, 30)}`))
  const parts = [mode && style(mode), ...files, model && dim(clip(model, 50)), usage && dim(formatUsage(usage))]
  return truncateToWidth(`  ${parts.filter(Boolean).join(dim(' · '))}`, columns, '…')
}

function formatUsage({ inputTokens, outputTokens, costUsd }: Usage): string {
  const { format } = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 })
  const cost = costUsd === null ? '' : ` · $${costUsd.toFixed(costUsd < 1 ? 4 : 2)}`
  return `${format(inputTokens)} in, ${format(outputTokens)} out${cost}`
}
