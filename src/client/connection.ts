import { request } from 'node:http'
import { dirname } from 'node:path'
import { BUILT_AT } from '../platform/installation.js'
import { oneworksHome } from '../platform/paths.js'
import { requireOwnFolder, socketPath } from '../platform/socket.js'
import { type Api, createApi, type Env, type HttpRequest, type HttpResponse, serverLost } from '../protocol/api.js'
import { OneworksError, systemCode } from '../protocol/errors.js'
import { LIMITS, requestTooLarge } from '../protocol/limits.js'
import { BUILD_HEADER } from '../protocol/routes.js'

const START_DEADLINE_MS = 15_000

/**
 * The API of the home's shared server, which a call starts if need be. With `start: false` it fails with
 * `server_not_running` instead. Nothing stays open between calls.
 */
export function connectApi(env: Env, { start = true }: { start?: boolean } = {}): Api {
  const home = oneworksHome(env)
  return createApi(async (message, signal) => {
    if (Buffer.byteLength(message.body ?? '') > LIMITS.requestBytes) throw requestTooLarge()
    const path = await socketPath(home)
    const deadline = Date.now() + START_DEADLINE_MS
    for (let first = true; ; first = false) {
      requireOwnFolder(dirname(path))
      // A killed server still accepts connections for a moment. A read changes nothing, so the next one can answer it.
      const response = await send(path, message, { signal, repeatable: first && message.method === 'GET' })
      if (response) return response
      if (!start) throw new OneworksError('server_not_running', 'The server is not running.')
      await (await import('./start-server.js')).startServer(home, env, deadline)
    }
  }, env)
}

/** Undefined when the request is to be sent again: no server took it, or a `repeatable` one got no answer. */
function send(
  socketPath: string,
  { method, path, body }: HttpRequest,
  { signal, repeatable }: { signal?: AbortSignal; repeatable: boolean },
): Promise<HttpResponse | undefined> {
  return new Promise((resolve, reject) => {
    const headers = { [BUILD_HEADER]: BUILT_AT, 'content-type': 'application/json' }
    // Without a `servername`, Node takes several milliseconds to work one out.
    const options = { socketPath, method, path, headers, signal, agent: false, servername: '' }
    const outgoing = request(options, (response) => {
      const status = response.statusCode ?? 500
      if (status === 503) resolve(void response.resume())
      else resolve({ status, text: response.setEncoding('utf8') })
    })
    outgoing.on('error', (error) => {
      if (signal?.aborted) reject(signal.reason)
      else if ((error as NodeJS.ErrnoException).syscall !== 'connect')
        repeatable ? resolve(undefined) : reject(serverLost())
      else if (/^(ENOENT|ECONNREFUSED|ECONNRESET|EAGAIN|ENOTDIR)$/.test(systemCode(error) ?? '')) resolve(undefined)
      else reject(error)
    })
    outgoing.end(body)
  })
}
