import type { FileDiff, ToolCall } from '../../protocol/events.js'
import { previewEdit } from '../../tools/edits/index.js'
import {
  commandLines,
  delegations,
  fetchRequests,
  questions,
  readPaths,
  searchQueries,
  skillNames,
} from '../../tools/inputs.js'
import { lookalikesOf } from './lookalikes.js'

/** The tools that start an agent. Only an MCP tool's name holds `__`. */
const SUBAGENT_TOOL = /^(?!.*__)(spawn_agent$|ux_verifier$|subagent_|team_)/

/**
 * What a call acts on, read as Cline reads it. `subjects` is empty when the input is not understood.
 * With `cwd`, a read is about to run, and names the files that Cline would take for a missing one too.
 */
export function describeCall(callId: string, name: string, input: unknown, cwd?: string): ToolCall {
  const call = (kind: ToolCall['kind'], subjects: string[]): ToolCall => ({ callId, name, kind, subjects, input })
  const edits = (diffs: FileDiff[]): ToolCall => ({
    ...call(
      'edit',
      diffs.map(({ path }) => path),
    ),
    diffs,
  })

  switch (name) {
    case 'read_files':
      return call(
        'read',
        readPaths(input).flatMap((path) => [path, ...(cwd ? lookalikesOf(path, cwd) : [])]),
      )
    case 'search_codebase':
      return call('search', searchQueries(input))
    case 'fetch_web_content':
      return call(
        'fetch',
        fetchRequests(input).map(({ url }) => url),
      )
    case 'run_commands':
      return call('execute', commandLines(input))
    case 'editor':
    case 'apply_patch':
      return edits(previewEdit(name, input))
    case 'ask_question':
      return call('other', questions(input))
    case 'skills':
      return call('other', skillNames(input))
    default:
      return SUBAGENT_TOOL.test(name)
        ? call(
            'think',
            delegations(input).map(({ task }) => task),
          )
        : call('other', [])
  }
}
