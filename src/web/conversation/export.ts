import { toHtml } from '../../protocol/export/html.js'
import { toMarkdown } from '../../protocol/export/markdown.js'
import { Transcript } from '../../protocol/transcript.js'
import { api } from '../state/api.js'
import { titleOf } from '../text/format.js'

export async function download(id: string, extension: 'md' | 'html'): Promise<void> {
  const { session, events } = await api.readEvents({ session: id })
  const text = (extension === 'md' ? toMarkdown : toHtml)(session, new Transcript(events).items)
  const href = URL.createObjectURL(new Blob([text], { type: 'application/octet-stream' }))
  Object.assign(document.createElement('a'), { href, download: `${titleOf(session)}.${extension}` }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}
