import { createServer } from 'node:http'
import { fileURLToPath } from 'node:url'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { onTestFinished } from 'vitest'
import { listen } from '../../src/platform/loopback.js'
import { createMcpServer } from './mcp-server.mjs'

export const STDIO_SERVER = {
  command: process.execPath,
  args: [fileURLToPath(new URL('mcp-server.mjs', import.meta.url))],
}

/** How a config file refers to a variable. */
export const variable = (name: string) => `\${${name}}`

/** The URL of an MCP server on loopback that wants this bearer token. */
export async function httpServer(token: string): Promise<string> {
  const { url, close } = await listen(
    createServer(async (request, response) => {
      if (request.headers.authorization !== `Bearer ${token}`) return response.writeHead(401).end('Wrong token')
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined })
      await createMcpServer(token).connect(transport)
      await transport.handleRequest(request, response)
    }),
  )
  onTestFinished(close)
  return url
}
