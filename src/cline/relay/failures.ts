import type { IncomingHttpHeaders } from 'node:http'
import { parseObject } from '../../platform/lines.js'
import { systemCode } from '../../protocol/errors.js'
import type { Problem } from '../../protocol/values.js'

export type Failure = {
  problem: Problem & { window?: number }
  /** The same request may well work a little later. */
  passing: boolean
  /** How long the provider said to wait. */
  waitMs?: number
}

const LONGEST_QUOTE = 1000
/** A longer wait is a failure: the person may have better things to do. */
const LONGEST_WAIT_MS = 180_000

const TOO_LONG = [
  /context[_ ](length|window)[_ ]exceeded|exceed_context_size|request_too_large/i,
  /(prompt|input) is too long|prompt exceeds max length/i,
  /maximum (context|prompt) length|exceeded model token limit|range of input length/i,
  /(exceeds?|greater than|longer than) (the )?(available |model's |maximum )?context (size|length|window|limit)/i,
  /input tokens? (count.* )?exceeds? the|reduce the length of the messages|context length of only/i,
]
const STATED_WINDOW = [
  /tokens > (\d+) maximum|context limit: \d+ \+ \d+ > (\d+)|(\d+) maximum context length/,
  /(?:length is|limit of|token limit:|length of only|context size \(|tokens allowed \(?|should be \[1,) ?(\d+)/,
]
const NO_CREDIT = /insufficient[_ ](quota|balance|credits)|credit balance is too low|exceeded_current_quota|PerDay/i
const BAD_KEY = /API_KEY_INVALID|API key (not valid|expired)|incorrect API key/i
const NO_SUCH_MODEL =
  /model_not_found|DeploymentNotFound|(invalid|unknown|not a valid) model|model not exist|model identifier is invalid|model\b.{0,200}(not found|does not exist)|not_found_error.*model:|models\/\S+ is not found/i

/** Whether an error says that the conversation is too long for the model, and the window if it states one. */
export function overflowIn(message: string): { window: number | null } | undefined {
  if (!TOO_LONG.some((pattern) => pattern.test(message))) return undefined
  const stated = STATED_WINDOW.flatMap((pattern) => pattern.exec(message)?.slice(1) ?? []).find(Boolean)
  return { window: stated ? Number(stated) : null }
}

/** What a provider's error means. `body` must not hold the key. */
export function refusal(host: string, status: number, body: string, headers: IncomingHttpHeaders = {}): Failure {
  const words = wordsIn(body)
  const described = (code: string, cause: string, hint?: string): Problem => {
    return { code, message: `${cause} (HTTP ${status} from ${host})${words ? `: ${words}` : '.'}`, hint }
  }
  const lasting = (...parts: Parameters<typeof described>): Failure => ({
    problem: described(...parts),
    passing: false,
  })

  if (status < 400) {
    const cause = 'The provider answered with a redirect, and a key is never sent on'
    return lasting('provider_redirect', cause, 'Set baseUrl to the final address.')
  }
  const overflow = status === 429 ? undefined : overflowIn(`${words} ${body}`)
  if (overflow || status === 413) {
    const hint = 'Run `oneworks compact`, or choose a model with a larger window.'
    const problem = described('context_overflow', 'The conversation is too long for the model', hint)
    return { problem: overflow?.window ? { ...problem, window: overflow.window } : problem, passing: false }
  }
  if (status === 402 || NO_CREDIT.test(body)) {
    const hint = "Check the account's balance and limits with the provider, or choose another model."
    return lasting('provider_quota', 'The account has run out of credit or quota', hint)
  }
  if (status === 401 || status === 403 || BAD_KEY.test(body)) {
    return lasting(
      'provider_auth',
      'The provider refused the credentials',
      'Check the variable that credentialEnv names.',
    )
  }
  if (status < 429 && NO_SUCH_MODEL.test(body)) {
    return lasting('model_unknown', 'The provider does not know this model', 'Run `oneworks models` to see its models.')
  }
  if (/requires more system memory/.test(body)) {
    const hint = 'Set contextWindow to a smaller window, or choose a smaller model.'
    return lasting('provider_error', 'The model does not fit in memory', hint)
  }
  const waitMs = requestedWait(headers, body)
  const passing = ([408, 409, 429].includes(status) || status >= 500) && (waitMs ?? 0) <= LONGEST_WAIT_MS
  if (status === 429) {
    const hint = `Wait ${waitMs && !passing ? `${Math.ceil(waitMs / 60_000)} minutes` : 'a little'}, then resume.`
    return { problem: described('provider_rate_limited', 'Rate limited', hint), passing, waitMs }
  }
  const hint = status === 404 ? 'Check the model id and baseUrl.' : undefined
  return { problem: described('provider_error', 'The provider gave an error', hint), passing, waitMs }
}

/** An endpoint that has never answered is more likely mistyped than down for a moment. */
export function unreachable(origin: string, error: unknown, reachedBefore: boolean): Failure {
  const message = `Could not reach ${origin}: ${(error as Error).message || systemCode(error)}`
  const hint = 'Check baseUrl and the network. Behind a proxy, check HTTPS_PROXY and NODE_EXTRA_CA_CERTS.'
  return { problem: { code: 'provider_unreachable', message, hint }, passing: reachedBefore }
}

export function brokenOff(host: string, malformed: boolean): Failure {
  const message = `The reply from ${host} ${malformed ? 'held a tool call that cannot be read' : 'broke off before its end'}.`
  const hint = 'Send the prompt again. If it keeps happening, check the network and the model server.'
  return { problem: { code: 'provider_interrupted', message, hint }, passing: true }
}

export function notAStream(host: string, contentType: string, start: string): Failure {
  const message = `${host} answered with ${contentType}, and not with a model's streamed reply: ${wordsIn(start)}`
  return { problem: { code: 'provider_error', message, hint: 'Check baseUrl.' }, passing: false }
}

type ErrorBody = { error?: string | ErrorBody; message?: unknown; detail?: unknown; metadata?: { raw?: unknown } }

function wordsIn(body: string): string {
  const outer = [parseObject<ErrorBody | ErrorBody[]>(body)].flat()[0]
  const inner = (typeof outer?.error === 'object' && outer.error) || outer
  // OpenRouter has the words of the provider behind it in `raw`.
  const parts = [inner?.message, inner?.error, inner?.detail, inner?.metadata?.raw]
  const words = parts.filter((part) => typeof part === 'string').join(' ') || body.replace(/<[^<>]*>/g, ' ')
  return words.replace(/\s+/g, ' ').trim().slice(0, LONGEST_QUOTE)
}

function requestedWait(headers: IncomingHttpHeaders, body: string): number | undefined {
  const after = headers['retry-after'] ?? ''
  const [, amount, unit] = /(?:"retryDelay": ?"|(?:try again|retry) in )([\d.]+)(m?s)\b/.exec(body) ?? []
  return [
    Number.parseFloat(String(headers['retry-after-ms'])),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now(),
    Number(amount) * (unit === 's' ? 1000 : 1),
  ].find((ms) => ms >= 0)
}
