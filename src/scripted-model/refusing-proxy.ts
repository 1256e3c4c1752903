import { createServer } from 'node:http'
import { type Listening, listen } from '../platform/loopback.js'

export type RefusingProxy = Listening & {
  /** Every `host:port` or URL that was asked for. */
  attempts: string[]
  /** Variables that send a program's outside connections here. */
  env: Record<string, string>
}

/** A proxy that records where a program tries to connect, and lets nothing through. */
export async function startRefusingProxy(): Promise<RefusingProxy> {
  const attempts: string[] = []
  const server = createServer((request, response) => {
    attempts.push(request.url ?? '')
    response.writeHead(403).end()
  })
  server.on('connect', (request, socket) => {
    attempts.push(request.url ?? '')
    socket.on('error', () => socket.destroy()).end('HTTP/1.1 403 Forbidden\r\n\r\n')
  })
  const listening = await listen(server)
  const { url } = listening
  const env = { HTTPS_PROXY: url, HTTP_PROXY: url, NO_PROXY: '127.0.0.1,localhost', AWS_EC2_METADATA_DISABLED: 'true' }
  return { ...listening, attempts, env }
}
