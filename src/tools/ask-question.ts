import * as z from 'zod'
import { OneworksError } from '../protocol/errors.js'
import { type HostTool, type ToolOffer, withoutWrites } from './tool.js'

export const ASK_QUESTION: ToolOffer = {
  name: 'ask_question',
  description:
    'Ask the user one question, with two to five options. They may answer in other words. Ask only what you cannot find out or sensibly decide yourself.',
  inputSchema: {
    type: 'object',
    properties: { question: { type: 'string' }, options: { type: 'array', items: { type: 'string' } } },
    required: ['question', 'options'],
  },
}

const Input = z.object({ question: z.string().min(1), options: z.array(z.string()).max(20).catch([]) })

export const askQuestion: HostTool = (call, { ask, signal }) => {
  const input = Input.safeParse(call.input).data
  if (!input) throw new OneworksError('usage', 'Give a question, and a list of options.')
  return withoutWrites(call, async () => {
    const answer = await ask({ kind: 'question', ...input })
    const words = answer && ('text' in answer ? answer.text : 'reason' in answer && answer.reason)
    if (words) return { status: 'completed', output: words, reply: `The user answered: ${words}` }
    return { status: signal.aborted ? 'interrupted' : 'completed', output: 'The question was not answered.' }
  })
}
