import { parseObject } from '../../platform/lines.js'
import type { ClineProcess, Exit } from '../launch/process.js'

/** An error that the agent answered with. */
export class RpcError extends Error {
  constructor(
    readonly rpcCode: number,
    message: string,
  ) {
    super(message)
  }
}

type Message = {
  id?: number | string
  method?: string
  params?: unknown
  result?: unknown
  error?: { code: number; message: string; data?: { message?: string; details?: string } }
}
type Pending = { resolve(result: unknown): void; reject(error: Error): void }

/**
 * JSON-RPC over a process's stdio. Each message is handled before the next is read, so the last words of a turn are
 * always seen before its end.
 */
export class Rpc {
  /** Returns the result of a request; undefined for a notification, or a method that we do not have. */
  onCall: (method: string, params: unknown) => Promise<object> | undefined = () => undefined
  readonly #pending = new Map<number | string, Pending>()
  #lastId = 0
  #exit: Error | undefined

  constructor(
    private readonly process: ClineProcess,
    explainExit: (exit: Exit) => Error,
  ) {
    process.on('line', (line) => this.#receive(parseObject<Message>(line) ?? {}))
    void process.exited.then((exit) => {
      this.#exit = explainExit(exit)
      for (const { reject } of this.#pending.values()) reject(this.#exit)
      this.#pending.clear()
    })
  }

  request<Result>(method: string, params: object): Promise<Result> {
    if (this.#exit) return Promise.reject(this.#exit)
    return new Promise((resolve, reject) => {
      const id = ++this.#lastId
      this.#pending.set(id, { resolve, reject })
      this.#send({ id, method, params })
    })
  }

  notify(method: string, params: object): void {
    this.#send({ method, params })
  }

  #receive({ id, method, params, result, error }: Message): void {
    if (method) {
      this.#serve(id, method, params)
      return
    }
    const pending = this.#pending.get(id ?? '')
    this.#pending.delete(id ?? '')
    if (error) pending?.reject(new RpcError(error.code, error.data?.message ?? error.data?.details ?? error.message))
    else pending?.resolve(result ?? {})
  }

  #serve(id: Message['id'], method: string, params: unknown): void {
    const fail = (code: number, message: string): void => {
      if (id !== undefined) this.#send({ id, error: { code, message } })
    }
    try {
      const reply = this.onCall(method, params)
      if (!reply) fail(-32601, 'Method not found')
      reply?.then(
        (result) => this.#send({ id, result }),
        () => fail(-32603, 'Internal error'),
      )
    } catch {
      fail(-32602, 'Invalid params')
    }
  }

  #send(message: Message): void {
    this.process.writeLine(JSON.stringify({ jsonrpc: '2.0', ...message }))
  }
}
