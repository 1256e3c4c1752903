import type { ToolCall } from './events.js'
import type { PermissionMode } from './modes.js'
import type { ContextUse, Job, Usage } from './values.js'

export const TOOL_VERBS: Partial<Record<ToolCall['kind'], string>> = {
  read: 'Read',
  edit: 'Edit',
  search: 'Search',
  fetch: 'Fetch',
}

export const MODE_SUMMARIES: Record<PermissionMode, string> = {
  default: 'ask before changing anything',
  acceptEdits: 'edit the project without asking',
  auto: 'edit and run commands inside the project, in a sandbox',
  plan: 'read and plan, change nothing',
  dontAsk: 'approve whatever no rule denies',
  bypassPermissions: 'the same as dontAsk',
}

/** The modes that one key steps through. Those that approve everything have to be asked for by name. */
export const MODE_CYCLE: PermissionMode[] = ['default', 'acceptEdits', 'auto', 'plan']

export function nextMode(mode: PermissionMode): PermissionMode {
  return MODE_CYCLE[MODE_CYCLE.indexOf(mode) + 1] ?? 'default'
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`
}

/** 950, 1.2K, 3M. Not by `Intl`, whose first use would slow the start of a command. */
export function formatTokens(tokens: number): string {
  if (tokens < 1000) return String(tokens)
  const thousands = Math.round(tokens / 100) / 10
  return thousands < 1000 ? `${thousands}K` : `${Math.round(tokens / 100_000) / 10}M`
}

/** The amount alone. Costs come from a price list, so whatever shows one also calls it an estimate. */
export function formatCost(usd: number): string {
  return `$${usd.toFixed(usd < 0.1 ? 4 : 2)}`
}

export function formatUsage({ inputTokens, outputTokens, costUsd }: Usage): string {
  const cost = costUsd === null ? '' : ` · est. ${formatCost(costUsd)}`
  return `${formatTokens(inputTokens)} in, ${formatTokens(outputTokens)} out${cost}`
}

export type Meter = {
  /** From 0 to 100. Null when the window is unknown. */
  percent: number | null
  /** `12K / 128K`, or `12K`. */
  amount: string
  nearlyFull: boolean
}

export function contextMeter({ used, window }: ContextUse): Meter {
  if (!window) return { percent: null, amount: formatTokens(used), nearlyFull: false }
  const percent = Math.min(Math.round((used / window) * 100), 100)
  return { percent, amount: `${formatTokens(used)} / ${formatTokens(window)}`, nearlyFull: percent >= 70 }
}

export function describeJob({ status, exitCode }: Job): string {
  return status === 'exited' && exitCode !== null ? `exited with ${exitCode}` : status
}
