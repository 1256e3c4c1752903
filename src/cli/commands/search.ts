import { connectApi } from '../../client/connection.js'
import { harmless } from '../../platform/terminal-text.js'
import { OneworksError } from '../../protocol/errors.js'
import type { ScopeFlags } from '../flags.js'
import { paint, printJson, printNote } from '../output.js'

const SCREENFUL = 20

export async function search(words: string[], { allProjects, json, limit }: ScopeFlags): Promise<void> {
  const text = words.join(' ')
  if (!text.trim())
    throw new OneworksError('usage', 'There is no text to search for.', 'Give some: oneworks search "rate limit"')
  const query = { text, cwd: allProjects ? undefined : process.cwd(), limit: json ? limit : (limit ?? SCREENFUL) }
  const hits = await connectApi(process.env).search(query)
  if (json) return printJson(hits)
  for (const { sessionId, title, snippet } of hits) {
    process.stdout.write(`${sessionId}  ${paint('bold', harmless(title), process.stdout)}\n  ${harmless(snippet)}\n`)
  }
  if (!hits.length) {
    printNote(allProjects ? 'No session matches.' : 'No session of this project matches. Try --all-projects.')
  } else if (!limit && hits.length === SCREENFUL) printNote(`These are the newest ${SCREENFUL}. See more with --limit.`)
}
