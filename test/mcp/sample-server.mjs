// A stateful MCP server with one of each thing that servers do. Run as a program, it speaks over stdio.
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { crc32, deflateSync } from 'node:zlib'
import { McpServer, ResourceTemplate } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import * as z from 'zod'

/** A grey PNG of about `side` × `side` bytes, in base64. */
export function png(side) {
  const word = (value) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex')
  const chunk = (type, data) => {
    const body = Buffer.concat([Buffer.from(type), data])
    return Buffer.concat([word(data.length), body, word(crc32(body))])
  }
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', Buffer.concat([word(side), word(side), Buffer.from([8, 0, 0, 0, 0])])),
    chunk('IDAT', deflateSync(Buffer.alloc((side + 1) * side), { level: 0 })),
    chunk('IEND', Buffer.alloc(0)),
  ]).toString('base64')
}

export function sampleServer() {
  const server = new McpServer({ name: 'sample', version: '1.0.0' }, { instructions: 'Count before you look.' })
  const say = (text) => ({ content: [{ type: 'text', text }] })
  let count = 0
  server.registerTool('count', {}, () => say(`Count ${++count}`))
  server.registerTool('exit', {}, () => process.exit(1))
  server.registerTool('header', {}, ({ requestInfo }) => say(`I got ${requestInfo.headers.authorization}`))
  server.registerTool('unlock', {}, () => {
    server.registerTool('unlocked', {}, () => say('Open'))
    return say('Unlocked')
  })
  server.registerTool('screenshot', { inputSchema: { side: z.number(), words: z.number().optional() } }, (input) => ({
    content: [
      { type: 'text', text: `The page. ${'word '.repeat(input.words ?? 0)}` },
      { type: 'image', mimeType: 'image/png', data: png(input.side) },
    ],
  }))
  server.registerTool('slow', { inputSchema: { ms: z.number(), progress: z.boolean() } }, async (input, extra) => {
    for (const end = Date.now() + input.ms; Date.now() < end && !extra.signal.aborted; await sleep(50)) {
      const params = { progressToken: extra._meta.progressToken, progress: Date.now() }
      if (input.progress) await extra.sendNotification({ method: 'notifications/progress', params })
    }
    return say('Finished')
  })
  const contents = (uri, text) => ({ contents: [{ uri: uri.href, text }] })
  server.registerResource('Guide', 'notes://guide', {}, (uri) => contents(uri, 'The guide says hello.'))
  server.registerResource('Day', new ResourceTemplate('notes://day/{day}', { list: undefined }), {}, (uri, { day }) =>
    contents(uri, `Notes of ${day}`),
  )
  server.registerPrompt('review', { argsSchema: { file: z.string(), focus: z.string().optional() } }, (input) => ({
    messages: [
      { role: 'user', content: { type: 'text', text: `Review ${input.file} for ${input.focus ?? 'faults'}.` } },
    ],
  }))
  return server
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await sampleServer().connect(new StdioServerTransport())
