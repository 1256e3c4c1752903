import { harmless } from '../../../platform/terminal-text.js'
import { OneworksError, toProblem } from '../../../protocol/errors.js'
import { table } from '../text.js'
import { type Command, type Context, type Reply, required } from './command.js'

export const MCP_COMMAND: Command = {
  name: 'mcp',
  argumentHint: '[login|logout <server>]',
  description: 'show the MCP servers, or sign in to one',
  async run(argument, context) {
    if (!argument) return statuses(context)
    const [, action, name = ''] = /^(login|logout)(?:\s+(.*))?$/.exec(argument) ?? []
    if (!action) throw new OneworksError('usage', `"${argument}" is not understood.`, 'For example: /mcp login tracker')
    const server = required(name, 'server', `/mcp ${action} tracker`)
    if (action === 'login') return signIn(server, context)
    const { signedOut } = await context.api.signOutOfMcp({ cwd: context.controller.cwd, server })
    return signedOut ? `Signed out of ${server}.` : `You were not signed in to ${server}.`
  },
}

function statuses({ controller, view }: Context): Reply {
  if (!controller.used) return 'MCP servers connect with the first prompt.'
  const servers = [...controller.used.transcript.mcp.values()]
  if (!servers.length) return 'This session has no MCP servers. They are added under mcpServers in the config.'
  return table(
    servers.map(({ server, status, reason }) => [server, reason ? `${status}: ${reason}` : status]),
    view.columns,
  )
}

/** The chat goes on while the person is in the browser. */
async function signIn(server: string, { api, controller, view }: Context): Promise<Reply> {
  const steps = api.signInToMcp({ cwd: controller.cwd, server }, controller.left)[Symbol.asyncIterator]()
  const first = await steps.next()
  if (first.done) return undefined
  void steps
    .next()
    .then(
      () => `Signed in to ${server}. It connects with the next prompt.`,
      (error) => toProblem(error).message,
    )
    .then((text) => controller.left.aborted || view.print(['', `  ${harmless(text)}`]))
  return `To sign in, open this address in a browser on this machine:\n${first.value.url}`
}
