import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { PassThrough, Readable, Writable } from 'node:stream'
import * as acp from '@agentclientprotocol/sdk'

type Place = { cwd: string; env: Record<string, string | undefined> }

/** The official SDK's client around an agent's process. `answer` may be replaced at any time. */
export function startEditor([program = '', ...args]: string[], place: Place) {
  const child = spawn(program, args, place)
  const exited = once(child, 'close').then(([code]) => code as number | null)
  const input = new PassThrough()
  input.pipe(child.stdin).on('error', () => {})
  const wire = { sent: '', written: '', stderr: '' }
  const output = child.stdout.pipe(new PassThrough())
  for (const [name, stream] of [
    ['sent', input],
    ['written', child.stdout],
    ['stderr', child.stderr],
  ] as const) {
    const decoder = new TextDecoder()
    stream.on('data', (bytes) => {
      wire[name] += decoder.decode(bytes, { stream: true })
    })
  }
  const editor = {
    wire,
    updates: [] as acp.SessionUpdate[],
    asked: [] as acp.RequestPermissionRequest[],
    onUpdate(_: acp.SessionUpdate): void {},
    /** The id of the option to choose. */
    answer: (
      _: acp.RequestPermissionRequest,
      _withdrawn: AbortSignal,
    ): string | undefined | Promise<string | undefined> => 'deny',
    fill: (_: acp.CreateElicitationRequest): acp.CreateElicitationResponse => ({ action: 'decline' }),
    /** Closes the agent's stdin, and gives its exit code. */
    close(): Promise<number | null> {
      input.end()
      return exited
    },
    child,
  }
  const { agent } = acp
    .client({ name: 'test' })
    .onNotification('session/update', ({ params }) => {
      editor.updates.push(params.update)
      editor.onUpdate(params.update)
    })
    .onRequest('session/request_permission', async ({ params, signal }) => {
      editor.asked.push(params)
      const optionId = await editor.answer(params, signal)
      return { outcome: optionId ? { outcome: 'selected', optionId } : { outcome: 'cancelled' } }
    })
    .onRequest('elicitation/create', ({ params }) => editor.fill(params))
    .connect(acp.ndJsonStream(Writable.toWeb(input), Readable.toWeb(output) as ReadableStream<Uint8Array>))
  return Object.assign(editor, { agent })
}
