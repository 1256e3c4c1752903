import type { Plugin } from '../config/settings.js'

/** Each event, and whether a plugin can block it. */
export const HOOK_EVENTS = {
  SessionStart: true,
  UserPromptSubmit: true,
  PreToolUse: true,
  PostToolUse: false,
  Stop: false,
  SessionEnd: false,
}
export type HookEventName = keyof typeof HOOK_EVENTS

/** The worker answers each request with one reply, in order. */
export type HookRequest = { load: Plugin[] } | { event: HookEventName; input: object }
export type HookReply = { handled?: HookEventName[]; blocked?: string; fault?: string }
