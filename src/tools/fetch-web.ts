import { OneworksError } from '../protocol/errors.js'
import type { ToolCall } from '../protocol/events.js'
import { LIMITS } from '../protocol/limits.js'
import { fetchRequests } from './inputs.js'
import type { Action, HostTool, ToolContext, ToolOffer, ToolResult } from './tool.js'
import type { PageRequest } from './web-page.js'

/** Cline's own tool follows a redirect to any host, past every rule. */
export const FETCH_WEB: ToolOffer = {
  name: 'fetch_web_content',
  description: 'Get the text of web pages, such as documentation. Put independent pages in one call.',
  inputSchema: {
    type: 'object',
    properties: {
      requests: {
        type: 'array',
        items: {
          type: 'object',
          properties: {
            url: { type: 'string' },
            from: { type: 'integer', description: 'The character to start at, to read on in a long page.' },
          },
          required: ['url'],
        },
      },
    },
    required: ['requests'],
  },
}

/** What the model gets of all the pages of a call. */
const REPLY_CHARACTERS = 20_000

type Report = { url: string; text: string; failed?: true }

export const fetchWeb: HostTool = (call, context) => {
  const requests = fetchRequests(call.input)
  if (requests.length === 0) throw new OneworksError('usage', 'No page was named. Send {"requests": [{"url": "…"}]}.')
  if (requests.length > LIMITS.pagesInACall)
    throw new OneworksError('usage', `One call fetches at most ${LIMITS.pagesInACall} pages.`)
  const length = Math.floor(REPLY_CHARACTERS / requests.length)
  const pages = requests.map(({ url, from }) => ({ url, from: from ?? 0, length, redirects: 0 }))
  return fetching(call, context, pages, [])
}

/** A redirect to another host is an action of its own, so the rules and the person decide on that host too. */
function fetching(call: ToolCall, context: ToolContext, requests: PageRequest[], done: Report[]): Action {
  return {
    call: { ...call, subjects: requests.map(({ url }) => url) },
    soFar: done.length ? resultOf(done) : undefined,
    writes: () => undefined,
    async perform() {
      const { fetchPage } = await import('./web-page.js')
      const fetched = await Promise.all(
        requests.map(async (request) => ({
          url: request.url,
          ...(await fetchPage(request, context.callerEnv, context.signal)),
        })),
      )
      const reports = fetched.map((page) =>
        'elsewhere' in page ? { url: page.url, text: `It redirects to ${page.elsewhere.url}` } : page,
      )
      const further = fetched.flatMap((page) => ('elsewhere' in page ? page.elsewhere : []))
      const all = [...done, ...reports]
      return further.length ? fetching(call, context, further, all) : resultOf(all)
    },
  }
}

function resultOf(reports: Report[]): ToolResult {
  const output = reports.map(({ url, text }) => (reports.length > 1 ? `── ${url}\n${text}` : text)).join('\n')
  return { status: reports.some(({ failed }) => failed) ? 'failed' : 'completed', output }
}
