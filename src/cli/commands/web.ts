import { connectApi } from '../../client/connection.js'
import type { JsonFlag } from '../flags.js'
import { printJson, printLine, printNote } from '../output.js'

export async function web(flags: JsonFlag & { port?: number; open: boolean }): Promise<void> {
  const { url } = await connectApi(process.env).openWeb({ cwd: process.cwd(), port: flags.port })
  // The address works once, and with --json it is meant for the calling program.
  if (flags.json) return printJson({ url })
  printLine(url)
  printNote('This address works once. Run `oneworks web` again for another browser.')
  if (!flags.open) return
  const { default: open } = await import('open')
  await open(url).catch(() => printNote('No browser could be opened. Paste the address into one.'))
}
