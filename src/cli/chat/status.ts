import { truncateToWidth, visibleWidth } from '@earendil-works/pi-tui'
import { approvesAll } from '../../protocol/modes.js'
import type { ContextUse, Session } from '../../protocol/values.js'
import { contextMeter, count, formatUsage } from '../../protocol/wording.js'
import type { Controller } from './controller.js'
import type { Conversation } from './conversation.js'
import { accent, bad, block, clip, dim, type Paint, warning } from './text.js'

export const SPINNER_MS = 100
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'
const SHOWN_QUEUED = 3
const ACTIVITIES: Partial<Record<Session['status'], string>> = {
  queued: 'Waiting for another session to finish',
  starting: 'Starting Cline',
  authenticating: 'Signing in',
  stopping: 'Stopping',
}
const OFFERS: Record<NonNullable<Conversation['offer']>, [Paint, marker: string, text: string]> = {
  reconnect: [warning, '! ', 'Not connected. Enter connects again.'],
  held: [warning, '! ', 'These prompts have not run. Enter runs them; /unqueue drops them.'],
  retry: [dim, '↻ ', 'Ctrl-R tries again.'],
  plan: [accent, '◆ ', 'Ready to carry out the plan? Press Enter, or type what to change.'],
}

/** `sending` is true until the server has a prompt, and `typing` while the editor holds text. */
type Activity = { conversation: Conversation | undefined; sending: boolean; typing: boolean }

/** The lines above the editor: what is happening, and what waits. */
export function renderActivity({ conversation, sending, typing }: Activity, columns: number): string[] {
  const spinner = accent(SPINNER.charAt(Math.floor(Date.now() / SPINNER_MS) % SPINNER.length))
  const lines: string[] = []
  if (conversation?.running) {
    const activity = ACTIVITIES[conversation.session.status] ?? 'Working'
    const keys = typing ? 'Enter steers · Ctrl-Q queues' : 'Esc cancels'
    lines.push(truncateToWidth(`${spinner} ${activity} ${dim(`${elapsedIn(conversation)} · ${keys}`)}`, columns, '…'))
  } else if (sending) lines.push(`${spinner} Sending`)
  else if (conversation?.offer) {
    const [style, marker, text] = OFFERS[conversation.offer]
    lines.push(...block(text, columns, style, style(marker)))
  }
  const queued = [...(conversation?.transcript.queued.values() ?? [])]
  for (const { text, steer } of queued.slice(0, SHOWN_QUEUED)) {
    const label = steer && conversation?.running ? 'at the next step' : 'queued'
    lines.push(dim(`  ${clip(`${label}: ${text.slice(0, columns * 4)}`, columns - 2)}`))
  }
  if (queued.length > SHOWN_QUEUED) lines.push(dim(`  and ${count(queued.length - SHOWN_QUEUED, 'more prompt')}`))
  return lines.length ? ['', ...lines] : []
}

/** The line under the editor. In a narrow terminal, the usage goes first and then the model. */
export function renderFooter({ mode, model, effort, conversation, attachments }: Controller, columns: number): string {
  const { usage, context, jobs, worktree } = conversation?.session ?? {}
  const spare = [
    usage && dim(formatUsage(usage)),
    model && dim(clip(effort && effort !== 'default' ? `${model} (${effort})` : model, 60)),
  ]
  const line = (): string => {
    const parts = [
      mode && (approvesAll(mode) ? bad : mode === 'default' ? dim : accent)(mode),
      ...attachments.map(({ name }) => accent(`+ ${clip(name, 30)}`)),
      spare[1],
      worktree && dim('worktree'),
      jobs && accent(count(jobs, 'job')),
      context && renderMeter(context),
      spare[0],
    ]
    return `  ${parts.filter(Boolean).join(dim(' · '))}`
  }
  for (const index of spare.keys()) if (visibleWidth(line()) > columns) spare[index] = undefined
  return truncateToWidth(line(), columns, '…')
}

function renderMeter(context: ContextUse): string {
  const { percent, amount, nearlyFull } = contextMeter(context)
  return (nearlyFull ? warning : dim)(`context ${percent === null ? amount : `${percent}%`}`)
}

function elapsedIn({ transcript }: Conversation): string {
  const started = transcript.items.findLast((item) => item.kind === 'user' && !item.steered)
  const seconds = started ? Math.max(Math.floor((Date.now() - Date.parse(started.at)) / 1000), 0) : 0
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`
}
