import * as z from 'zod'
import { plainText, readSaved } from '../exec/output.js'
import { waitFor } from '../platform/abort.js'
import { OneworksError } from '../protocol/errors.js'
import type { Job } from '../protocol/values.js'
import { Seconds } from './inputs.js'
import { LiveOutput } from './live-output.js'
import { explain } from './run-commands.js'
import { type HostTool, type ToolContext, type ToolOffer, withoutWrites } from './tool.js'

const ACTIONS = ['list', 'wait', 'read', 'stop'] as const
const READ_BYTES = 7000

export const JOBS: ToolOffer = {
  name: 'jobs',
  description:
    'List the jobs that run_commands left running, wait for one to end, read its output or stop it. It also reads the rest of a long output.',
  inputSchema: {
    type: 'object',
    properties: {
      action: { type: 'string', enum: ACTIONS },
      id: { type: 'string' },
      wait_seconds: { type: 'number' },
      from: { type: 'integer', description: 'The byte to read from. Omitted: the end of the output.' },
    },
    required: ['action'],
  },
}

const Input = z.object({
  action: z.enum(ACTIONS),
  id: z.union([z.string(), z.number().transform(String)]).nullish(),
  wait_seconds: Seconds,
  from: z.coerce.number().int().min(0).nullish(),
})

export const jobs: HostTool = (call, context) => {
  const input = Input.safeParse(call.input).data
  if (!input) throw new OneworksError('usage', `Give an action (${ACTIONS.join(', ')}) and, but for list, an id.`)
  return withoutWrites(call, async () => {
    const output = input.action === 'list' ? list(context) : await actOnJob(input, call.callId, context)
    return { status: 'completed', output, reply: plainText(output) }
  })
}

export function describeJob({ id, command, status, exitCode }: Job): string {
  const state =
    status === 'running' ? 'is running' : status === 'killed' ? 'was stopped' : `exited with code ${exitCode}`
  return `Job ${id} (${command.slice(0, 200)}) ${state}.`
}

function list({ shell }: ToolContext): string {
  return shell.jobs.map(describeJob).join('\n') || 'There are no jobs.'
}

async function actOnJob(input: z.infer<typeof Input>, callId: string, context: ToolContext): Promise<string> {
  const { shell } = context
  const id = input.id ?? ''
  const command = shell.job(id)?.command
  if (command && input.action === 'stop') await shell.kill(command)
  if (command && input.action === 'wait') {
    const live = new LiveOutput((text) => context.record({ type: 'tool.output', callId, text }), false)
    const show = (text: string): void => live.add(id, text)
    command.on('output', show)
    await waitFor(
      command.over,
      (input.wait_seconds ?? context.commandWaitSeconds) * 1000,
      context.signal,
      context.impatient(),
    )
    command.off('output', show)
    live.end()
  }
  const { text, next, size } = readSaved(shell.outputOf(id), READ_BYTES, input.from ?? undefined)
  const job = shell.job(id)?.job
  if (!job && size === 0)
    throw new OneworksError('usage', `There is no job or output with the id "${id}". ${list(context)}`)
  const range = size > READ_BYTES ? `This part ends at byte ${next} of ${size}.` : ''
  const remarks = [
    job ? describeJob(job) : 'It is not running.',
    ...(command ? explain(command, text, context.scrubbed) : []),
    range,
  ]
  return `[${remarks.filter(Boolean).join(' ')}]\n${text}`
}
