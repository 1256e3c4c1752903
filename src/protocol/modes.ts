export const PERMISSION_MODES = ['default', 'acceptEdits', 'auto', 'plan', 'dontAsk', 'bypassPermissions'] as const
export type PermissionMode = (typeof PERMISSION_MODES)[number]

/** Whether the mode approves whatever no rule denies. */
export function approvesAll(mode: PermissionMode): boolean {
  return mode === 'dontAsk' || mode === 'bypassPermissions'
}

export type RuleLists = { allow: string[]; ask: string[]; deny: string[] }

export const EFFORTS = ['none', 'low', 'medium', 'high'] as const
export type Effort = (typeof EFFORTS)[number]

/** `default` leaves it to the provider, whatever the config says. */
export const EFFORT_CHOICES = ['default', ...EFFORTS] as const
export type EffortChoice = (typeof EFFORT_CHOICES)[number]
