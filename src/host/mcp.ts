import { listMcpServers, signInToMcp, signOutOfMcp } from '../mcp/management.js'
import type { HostApi } from '../protocol/api.js'
import type { Context } from './context.js'

type Operation = 'listMcpServers' | 'signInToMcp' | 'signOutOfMcp'

export function mcpOperations({ env, closing }: Context): Pick<HostApi, Operation> {
  return {
    listMcpServers: async ({ cwd }) => listMcpServers(cwd, env),
    signInToMcp: async function* (input, signal) {
      try {
        yield* signInToMcp(input, env, AbortSignal.any([closing, signal ?? closing]))
      } catch (error) {
        if (!signal?.aborted) throw error
      }
    },
    signOutOfMcp: async (input) => ({ signedOut: await signOutOfMcp(input, env) }),
  }
}
