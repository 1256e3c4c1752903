import { MIMEType } from 'node:util'
import { fetch, type Response } from 'undici'
import { hostOf } from '../config/rules.js'
import { attempt } from '../platform/attempt.js'
import { VERSION } from '../platform/installation.js'
import { createDispatcher } from '../platform/outbound.js'
import type { Env } from '../protocol/api.js'
import { formatBytes, LIMITS } from '../protocol/limits.js'
import { pageText } from './page-text.js'

/** `from` and `length` count characters of the page's text. */
export type PageRequest = { url: string; from: number; length: number; redirects: number }
/** `elsewhere` is a redirect to another host, which has not been followed. */
export type Page = { text: string; failed?: true } | { elsewhere: PageRequest }

const MOST_REDIRECTS = 10
const TIMEOUT_SECONDS = 30
const TEXT_TYPE = /^text\/|json|xml|javascript|yaml|toml/
const HEADERS = { 'user-agent': `oneworks-cline/${VERSION}`, accept: 'text/markdown, text/html;q=0.9, */*;q=0.8' }

/** Fetches through the caller's proxy. It rejects only once `stopped` has aborted. */
export async function fetchPage(request: PageRequest, callerEnv: Env, stopped: AbortSignal): Promise<Page> {
  const dispatcher = createDispatcher(callerEnv)
  const late = AbortSignal.timeout(TIMEOUT_SECONDS * 1000)
  const signal = AbortSignal.any([stopped, late])
  try {
    for (let { url, redirects } = request; redirects <= MOST_REDIRECTS; redirects++) {
      if (!/^https?:$/.test(attempt(() => new URL(url).protocol) ?? '')) throw new Error(`${url} is not a web address.`)
      if (hostOf(url) !== hostOf(request.url)) return { elsewhere: { ...request, url, redirects } }
      const response = await fetch(url, { dispatcher, signal, headers: HEADERS, redirect: 'manual' })
      if (response.ok) return { text: await partOf(response, request) }
      const location = response.status < 400 && response.headers.get('location')
      if (!location) throw new Error(`The server answered ${response.status} ${response.statusText}`.trim())
      url = new URL(location, url).href
    }
    throw new Error(`It redirects more than ${MOST_REDIRECTS} times.`)
  } catch (error) {
    stopped.throwIfAborted()
    const { message, cause } = error as Error & { cause?: Error }
    const why = late.aborted ? `It took over ${TIMEOUT_SECONDS} seconds.` : cause?.message || message
    return { text: `It could not be fetched: ${why}`, failed: true }
  } finally {
    await dispatcher.destroy()
  }
}

/** Reads no further than the part that is wanted. */
async function partOf(response: Response, { from, length }: PageRequest): Promise<string> {
  const type = attempt(() => new MIMEType(response.headers.get('content-type') ?? ''))
  if (type && !TEXT_TYPE.test(type.essence)) throw new Error(`It is ${type.essence}, which is not text.`)
  const decoded = decode(response, type?.params.get('charset') ?? undefined)
  let text = ''
  for await (const piece of type?.subtype.includes('html') ? pageText(decoded) : decoded) {
    text += piece
    if (text.length > from + length)
      return `${text.slice(from, from + length).trimStart()}\n[There is more. Fetch it again with "from": ${from + length}.]`
  }
  return text.slice(from).trim() || '[It has no text here.]'
}

async function* decode({ body }: Response, charset: string | undefined): AsyncGenerator<string> {
  const decoder = attempt(() => new TextDecoder(charset)) ?? new TextDecoder()
  let bytes = 0
  for await (const chunk of body ?? []) {
    bytes += chunk.length
    if (bytes > LIMITS.fetchedPageBytes) throw new Error(`It is larger than ${formatBytes(LIMITS.fetchedPageBytes)}.`)
    yield decoder.decode(chunk, { stream: true })
  }
  yield decoder.decode()
}
