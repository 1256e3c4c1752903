import { connectApi } from '../../client/connection.js'
import { harmless } from '../../platform/terminal-text.js'
import { toHtml } from '../../protocol/export/html.js'
import { toMarkdown } from '../../protocol/export/markdown.js'
import { toText } from '../../protocol/export/text.js'
import { Transcript } from '../../protocol/transcript.js'
import type { ShowFlags } from '../flags.js'
import { printJson } from '../output.js'

const FORMATS = { text: toText, markdown: toMarkdown, html: toHtml }

export async function show(reference: string, { format }: ShowFlags): Promise<void> {
  const { session, events } = await connectApi(process.env).readEvents({ session: reference, cwd: process.cwd() })
  const { items } = new Transcript(events)
  if (format === 'json') printJson({ session, items })
  else process.stdout.write(harmless(FORMATS[format](session, items)))
}
