import { setTimeout as sleep } from 'node:timers/promises'
import type { Problem } from '../protocol/values.js'

/** A stream that fails this soon, as for an unknown session, is answered with an error status. */
const FIRST_ITEM_MS = 25

/**
 * Server-sent events, pulled one at a time: a client that stops reading stops the source. The last event is `end` or
 * `problem`, so a client can tell a finished stream from a broken one.
 */
export async function eventStream(
  open: (signal: AbortSignal) => AsyncIterable<object>,
  clientGone: AbortSignal,
  report: (error: unknown) => Problem,
): Promise<Response> {
  const stop = new AbortController()
  const items = open(stop.signal)[Symbol.asyncIterator]()
  const cancel = (): void => {
    stop.abort()
    items.return?.().catch(() => {})
  }
  clientGone.addEventListener('abort', cancel)
  let first: Promise<IteratorResult<object>> | undefined = items.next()
  await Promise.race([first, sleep(FIRST_ITEM_MS)])
  if (clientGone.aborted) cancel()

  const body = new ReadableStream<Uint8Array>({
    start: (controller) => controller.enqueue(Buffer.from(': open\n\n')),
    async pull(controller) {
      const next = first ?? items.next()
      first = undefined
      const { text, last } = await next.then(
        ({ done, value }) => ({ text: done ? 'event: end\ndata: {}' : frame(value), last: done }),
        (error) => ({ text: `event: problem\ndata: ${JSON.stringify(report(error))}`, last: true }),
      )
      if (stop.signal.aborted) return
      controller.enqueue(Buffer.from(`${text}\n\n`))
      if (last) controller.close()
    },
    cancel,
  })
  const headers = { 'content-type': 'text/event-stream', 'cache-control': 'no-store', 'transfer-encoding': 'chunked' }
  return new Response(body, { headers })
}

function frame(item: object): string {
  return `${'seq' in item ? `id: ${item.seq}\n` : ''}data: ${JSON.stringify(item)}`
}
