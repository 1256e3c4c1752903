// An MCP server on the official SDK. Run as a program, it speaks over stdio.
import { fileURLToPath } from 'node:url'
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import * as z from 'zod'

export function createMcpServer(token) {
  const server = new McpServer({ name: 'test', version: '1.0.0' })
  const say = (text) => ({ content: [{ type: 'text', text }] })
  server.registerTool('add', { inputSchema: { a: z.number(), b: z.number() } }, ({ a, b }) =>
    say(`The sum is ${a + b}`),
  )
  server.registerTool('token', {}, () => say(`${token} has ${token.length} characters`))
  server.registerTool('variables', {}, () => say(Object.keys(process.env).join(' ')))
  server.registerTool('fail', {}, () => ({ ...say('It went wrong'), isError: true }))
  server.registerTool('exit', {}, () => process.exit(1))
  return server
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  await createMcpServer(process.env.TOKEN ?? '').connect(new StdioServerTransport())
}
