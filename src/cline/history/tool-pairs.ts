import { OneworksError } from '../../protocol/errors.js'
import type { Block, Message } from './messages.js'
import { RESTORE_HINT } from './source-file.js'

export type CallBlock = Extract<Block, { type: 'tool_use' }>
export type ResultBlock = Extract<Block, { type: 'tool_result' }>

/**
 * Gives each result its call, or refuses the session. Some providers use the same id in every reply, so an id need
 * only be unique among the calls that are still waiting. A new prompt abandons those.
 */
export function pairTools(messages: Message[]): Map<ResultBlock, CallBlock> {
  const pairs = new Map<ResultBlock, CallBlock>()
  const unanswered = new Map<string, { call: CallBlock; prompts: number }>()
  let prompts = 0
  for (const [index, { role, content }] of messages.entries()) {
    const refuse = (id: string, fault: string): OneworksError => pairingError(index, id, fault)
    for (const block of content) {
      if (block.type === 'tool_use') {
        if (role !== 'assistant') throw refuse(block.id, 'is made by the user')
        if (unanswered.get(block.id)?.prompts === prompts) throw refuse(block.id, 'has the id of one still waiting')
        unanswered.set(block.id, { call: block, prompts })
      } else if (block.type === 'tool_result') {
        const { tool_use_id: id, name } = block
        const call = unanswered.get(id)?.call
        if (role !== 'user') throw refuse(id, 'is answered by the model')
        if (!call) throw refuse(id, 'has a result, but no earlier call is waiting for one')
        if (name && name !== call.name) throw refuse(id, "has another tool's result")
        unanswered.delete(id)
        pairs.set(block, call)
      } else if (role === 'user') prompts++
    }
  }
  return pairs
}

export function pairingError(messageIndex: number, callId: string, fault: string): OneworksError {
  const message = `In message ${messageIndex + 1}, tool call "${callId.slice(0, 100)}" ${fault}.`
  return new OneworksError('history_tool_pairing', message, RESTORE_HINT)
}
