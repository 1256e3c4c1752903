type ToolUse = { toolCallId: string; toolName: string; toolInput: unknown }
type HookFields = {
  SessionStart: { source: 'startup' | 'resume'; model: string | null }
  UserPromptSubmit: { prompt: string }
  PreToolUse: ToolUse
  PostToolUse: ToolUse & { toolResponse: unknown; isError: boolean }
  Stop: { lastAssistantMessage: string }
  SessionEnd: { reason: string }
}
type HookEventName = keyof HookFields

export type HookInput<E extends HookEventName> = HookFields[E] & { sessionId: string; cwd: string; hookEventName: E }
/** `continue: false` blocks `SessionStart`, `UserPromptSubmit` or `PreToolUse`. */
export type HookResult = { continue?: boolean; stopReason?: string } | undefined

/** The default export of a hook plugin. `Options` is the type of its `options` in the config. */
export type HookPlugin<Options = unknown> = {
  [E in HookEventName]?: (
    ctx: { options: Options },
    input: HookInput<E>,
    next: () => Promise<HookResult>,
  ) => HookResult | Promise<HookResult>
}
