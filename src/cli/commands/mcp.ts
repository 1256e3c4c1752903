import { listMcpServers, signInToMcp, signOutOfMcp } from '../../mcp/management.js'
import type { JsonFlag } from '../flags.js'
import { canAsk, printJson, printLine, printNote, printTable } from '../output.js'
import { onInterrupt } from '../print/interrupt.js'

const { env } = process

export async function list({ json }: JsonFlag): Promise<void> {
  const servers = listMcpServers(process.cwd(), env)
  if (json) return printJson(servers)
  if (!servers.length) return printNote('There are no MCP servers. They are added under mcpServers in the config.')
  const rows = servers.map(({ name, type, target, signedIn }) => [
    ...[name, type],
    signedIn === null ? '-' : signedIn ? 'yes' : 'no',
    target,
  ])
  printTable([['NAME', 'TYPE', 'SIGNED IN', 'TARGET'], ...rows])
}

export async function login(server: string, flags: { open: boolean }): Promise<void> {
  for await (const { url } of signInToMcp({ cwd: process.cwd(), server }, env, onInterrupt())) {
    printNote('To sign in, open this address in a browser on this machine:')
    printLine(url)
    if (!flags.open || !canAsk()) continue
    const { default: open } = await import('open')
    await open(url).catch(() => printNote('No browser could be opened. Paste the address into one.'))
  }
  printNote(`Signed in to ${server}. Sessions connect to it at their next turn.`, 'green')
}

export async function logout(server: string): Promise<void> {
  const signedIn = await signOutOfMcp({ cwd: process.cwd(), server }, env)
  printNote(signedIn ? `Signed out of ${server}: its tokens are deleted.` : `You were not signed in to ${server}.`)
}
