import { noteOwnWrite } from '../exec/sandbox/index.js'
import type { ToolCall } from '../protocol/events.js'
import { applyEdit, type EditPlan, planEdit, sameChange } from './edits/index.js'
import type { Action, HostTool } from './tool.js'

/** `editor` and `apply_patch`. */
export const edit: HostTool = (call, { cwd }) => editAction(call, cwd)

async function editAction(call: ToolCall, cwd: string, earlier?: EditPlan): Promise<Action> {
  const plan = await planEdit(call.name as 'editor' | 'apply_patch', call.input, cwd)
  return {
    call: { ...call, diffs: plan.diffs },
    approvedAlready: earlier && String(earlier.paths) === String(plan.paths) && sameChange(earlier, plan),
    writes: () => ({ files: plan.paths }),
    async perform() {
      for (const path of plan.paths) noteOwnWrite(path)
      if ((await applyEdit(plan)) === 'stale') return editAction(call, cwd, plan)
      return { status: 'completed', output: plan.summary, diffs: plan.diffs }
    },
  }
}
