import type { ToolCall } from '../protocol/events.js'
import type { PolicyContext } from './context.js'
import { controlsOf } from './controls.js'
import { caseOf, mayRead } from './decision.js'
import { offersFor } from './offers.js'
import { ruling } from './verdicts.js'
import type { Decision } from './vocabulary.js'

// For the callers that have yet to move to index.ts.

const REST = { addDirs: [], sandbox: false, madeBySession: () => false }

export function decide(call: ToolCall, context: PolicyContext): Pick<Decision, 'action' | 'reason' | 'remember'> {
  if (call.kind === 'think' && !context.subagents) {
    const reason = 'A sub-agent runs its tools unasked, so it needs a bypass mode with no deny rule or hook.'
    return { action: 'deny', reason, remember: [] }
  }
  const it = caseOf(call, { ...context, ...REST })
  it.controls = controlsOf({ ...context, ...REST }, it.places, undefined)
  const { action, reason, open } = ruling(it)
  return { action, reason, remember: offersFor(it, open).remember }
}

export function mayInline(path: string, context: PolicyContext): boolean {
  return mayRead(path, { ...context, ...REST })
}
