import { connectApi } from '../../client/connection.js'
import { formatTokens } from '../../protocol/wording.js'
import type { JsonFlag } from '../flags.js'
import { printJson, printNote, printTable } from '../output.js'

export async function models({ json }: JsonFlag): Promise<void> {
  const found = await connectApi(process.env).listModels({ cwd: process.cwd() })
  if (json) return printJson(found)
  if (found.length === 0) return printNote('The provider lists no models. Give the id that it documents to --model.')
  const rows = found.map(({ id, name, window }) => [id, window ? formatTokens(window) : '', name === id ? '' : name])
  printTable([['ID', 'WINDOW', 'NAME'], ...rows])
}
