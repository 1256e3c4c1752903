import { StringDecoder } from 'node:string_decoder'
import { crc32 } from 'node:zlib'
import { createParser } from 'eventsource-parser'

/** One message of a stream, with its JSON still as text. */
export type Frame = { name?: string; text: string }

/** How a stream is cut into messages. */
export type Framing = {
  contentType: string
  /** For one stream. It takes each chunk, then nothing at the end, and returns the frames that are whole by then. */
  decoder(): (chunk?: Buffer) => Frame[]
  encode(frame: Frame): Buffer
  /** Bytes that Cline reads past. */
  filler: Buffer
}

export const serverSentEvents: Framing = {
  contentType: 'text/event-stream',
  decoder() {
    const frames: Frame[] = []
    const characters = new StringDecoder()
    const parser = createParser({ onEvent: ({ event, data }) => frames.push({ name: event, text: data }) })
    return (chunk) => {
      parser.feed(chunk ? characters.write(chunk) : '\n\n')
      return frames.splice(0)
    }
  },
  encode: ({ name, text }) => Buffer.from(`${name ? `event: ${name}\n` : ''}data: ${text}\n\n`),
  filler: Buffer.from(':\n\n'),
}

export const jsonLines: Framing = {
  contentType: 'application/x-ndjson',
  decoder() {
    const characters = new StringDecoder()
    let partial = ''
    return (chunk) => {
      const lines = (chunk ? characters.write(chunk) : '\n').split('\n')
      lines[0] = partial + lines[0]
      partial = lines.pop() ?? ''
      return lines.map((text) => ({ text }))
    }
  },
  encode: ({ text }) => Buffer.from(`${text}\n`),
  // JSON may begin with white space, so this joins the next line.
  filler: Buffer.from(' '),
}

// An AWS frame: its length, its headers' length, a checksum of those two, headers, payload, a checksum of all that.
const PRELUDE = 12
const CHECKSUM = 4
const STRING_HEADER = 7

function encodeAws({ name = '', text }: Frame): Buffer {
  const kind = name.endsWith('Exception') ? 'exception' : 'event'
  const fields = { [`:${kind}-type`]: name, ':content-type': 'application/json', ':message-type': kind }
  const headers = Buffer.concat(
    Object.entries(fields).flatMap(([key, value]) =>
      [[key.length], key, [STRING_HEADER, 0, value.length], value].map((part) => Buffer.from(part)),
    ),
  )
  const frame = Buffer.concat([Buffer.alloc(PRELUDE), headers, Buffer.from(text), Buffer.alloc(CHECKSUM)])
  frame.writeUInt32BE(frame.length)
  frame.writeUInt32BE(headers.length, 4)
  frame.writeUInt32BE(crc32(frame.subarray(0, 8)), 8)
  frame.writeUInt32BE(crc32(frame.subarray(0, -CHECKSUM)), frame.length - CHECKSUM)
  return frame
}

function decodeAws(frame: Buffer): Frame {
  const payload = PRELUDE + frame.readUInt32BE(4)
  let name: string | undefined
  // Bedrock's headers are all strings.
  for (let at = PRELUDE; at < payload; ) {
    const keyEnd = at + 1 + frame.readUInt8(at)
    const valueEnd = keyEnd + 3 + frame.readUInt16BE(keyEnd + 1)
    const key = frame.toString('utf8', at + 1, keyEnd)
    if (key === ':event-type' || key === ':exception-type') name = frame.toString('utf8', keyEnd + 3, valueEnd)
    at = valueEnd
  }
  return { name, text: frame.toString('utf8', payload, frame.length - CHECKSUM) }
}

export const awsEventStream: Framing = {
  contentType: 'application/vnd.amazon.eventstream',
  decoder() {
    let rest: Buffer = Buffer.alloc(0)
    return (chunk) => {
      if (chunk) rest = Buffer.concat([rest, chunk])
      const frames: Frame[] = []
      while (rest.length >= PRELUDE && rest.length >= rest.readUInt32BE()) {
        const length = rest.readUInt32BE()
        frames.push(decodeAws(rest.subarray(0, length)))
        rest = rest.subarray(length)
      }
      return frames
    }
  },
  encode: encodeAws,
  filler: encodeAws({ name: 'ping', text: '{}' }),
}
