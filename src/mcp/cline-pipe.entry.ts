// What Cline starts as a stdio server, for each of the user's. It passes every message to the host's tool endpoint.
//
// Cline sends the model a result that is an object as JSON text, images included. Only from a result that is a list
// does it take images, and only its stdio client accepts one.
import { request } from 'node:http'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import type { Reply } from './content.js'

type Answer = { result?: Partial<Reply> | Reply['content']; error?: object }

function post(message: string): Promise<string> {
  return new Promise((resolve, reject) => {
    request(process.env.ONEWORKS_ENDPOINT ?? '', { method: 'POST', agent: false }, (response) =>
      resolve(text(response)),
    )
      .on('error', reject)
      .end(message)
  })
}

async function answer(message: string): Promise<Answer> {
  const body = await post(message)
  // A slow answer comes as an event, after comments that keep the connection alive.
  const answered = JSON.parse(body.slice(body.indexOf('{'))) as { result?: Partial<Reply> }
  const { content, isError } = answered.result ?? {}
  if (!content?.some(({ type }) => type === 'image')) return answered
  return { result: isError ? [{ type: 'text', text: 'The call failed.' }, ...content] : content }
}

createInterface({ input: process.stdin })
  .on('line', async (line) => {
    const { id } = JSON.parse(line) as { id?: number }
    // The endpoint has no use for notifications.
    if (id === undefined) return
    const outcome = await answer(line).catch(() => ({ error: { code: -32603, message: 'It is not connected.' } }))
    process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, ...outcome })}\n`)
  })
  .on('close', () => process.exit())
