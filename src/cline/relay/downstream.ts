import { once } from 'node:events'
import type { ServerResponse } from 'node:http'
import type { StreamEvent } from './formats/format.js'
import type { Framing } from './formats/framing.js'

export function refuse(response: ServerResponse, status: number, message: string): void {
  response
    .writeHead(status, { 'content-type': 'application/json' })
    .end(JSON.stringify({ error: { message }, message }))
}

/** The one stream that Cline gets for a request, however often the provider is asked. */
export class Downstream {
  constructor(
    private readonly response: ServerResponse,
    private readonly framing: Framing,
    private readonly signal: AbortSignal,
    keepAliveMs: number,
  ) {
    const keepAlive = setInterval(() => response.writableEnded || this.#send(framing.filler), keepAliveMs)
    response.on('close', () => clearInterval(keepAlive))
  }

  async write(events: StreamEvent[]): Promise<void> {
    const frames = events.map(({ name, data }) => this.framing.encode({ name, text: JSON.stringify(data) }))
    if (!this.#send(Buffer.concat(frames))) await once(this.response, 'drain', { signal: this.signal })
  }

  end(): void {
    this.response.end()
  }

  /** Cline does not retry a 400. Once the stream has begun, only a cut says that it failed. */
  fail(message: string): void {
    if (this.response.headersSent) this.response.socket?.destroySoon()
    else refuse(this.response, 400, message)
  }

  #send(bytes: Buffer): boolean {
    if (!this.response.headersSent) this.response.writeHead(200, { 'content-type': this.framing.contentType })
    return this.response.write(bytes)
  }
}
