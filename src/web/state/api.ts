import { createApi, type Input, type Send, serverLost } from '../../protocol/api.js'
import { OneworksError } from '../../protocol/errors.js'
import { redirect } from './route.js'
import { setLaunchFolder } from './tab.js'

/** Trades the one-time code in the address for a token. A used code leaves an earlier token in place. */
export async function redeemCode(): Promise<void> {
  const code = new URLSearchParams(location.hash.slice(1)).get('code')
  if (!code) return
  redirect(location.pathname)
  const response = await fetch('/auth/token', { method: 'POST', body: JSON.stringify({ code }) }).catch(() => null)
  if (!response?.ok) return
  const granted: { token: string; cwd: string } = await response.json()
  localStorage.setItem('token', granted.token)
  setLaunchFolder(granted.cwd)
}

async function sha256(text: string): Promise<string> {
  const bytes = new Uint8Array(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(text)))
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('')
}

/** Any program can take the port once the server has gone, so the token goes only to one that knows its hash. */
async function provenToken(signal?: AbortSignal): Promise<string> {
  const token = localStorage.getItem('token') ?? ''
  const nonce = crypto.randomUUID()
  const proofs: string[] = await (await fetch(`/auth/proof/${nonce}`, { signal })).json()
  if (proofs.includes(await sha256(`${nonce}:${await sha256(token)}`))) return token
  throw new OneworksError('unauthorized', 'This browser has no access.', 'Run `oneworks web` for a new address.')
}

async function* readText(response: Response): AsyncGenerator<string> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader()
  for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) yield piece.value
}

const send: Send = async ({ method, path, body }, signal) => {
  try {
    const headers = { authorization: `Bearer ${await provenToken(signal)}`, 'content-type': 'application/json' }
    const response = await fetch(path, { method, body, headers, signal })
    return { status: response.status, text: readText(response) }
  } catch (error) {
    throw error instanceof OneworksError ? error : serverLost()
  }
}

export const api = createApi(send)

export const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms))

/** Whatever stops a warm-up also stops the prompt, which reports it. */
export const warmUp = (input: Input<'warmUp'>): void => void api.warmUp(input).catch(() => {})
