import { harmless } from '../platform/terminal-text.js'
import type { Api, Input } from '../protocol/api.js'
import { systemCode } from '../protocol/errors.js'
import type { Session } from '../protocol/values.js'
import { versionIn } from './adapter-name.js'
import type { ModeFlags, RunFlags } from './flags.js'
import { canAsk } from './output.js'

/**
 * Creates, resumes or forks the session that the flags name. At a terminal, it asks for what is missing; a caller
 * that holds the terminal gives it up in `lend`.
 */
export async function openSession(
  api: Api,
  flags: RunFlags,
  lend = (ask: () => Promise<boolean>): Promise<boolean> => ask(),
): Promise<Session> {
  const input: Input<'openSession'> = {
    cwd: process.cwd(),
    name: flags.name,
    resume: flags.resume,
    fork: flags.fork,
    moveHere: flags.here,
    model: flags.model,
    permissionMode: modeIn(flags),
    modePerTurn: flags.print,
    scripted: flags.print,
    effort: flags.effort,
    worktree: flags.worktree,
    addDirs: flags.addDir,
    allow: flags.allow,
    deny: flags.deny,
    systemPrompt: flags.systemPrompt,
    clineVersion: flags.adapter === undefined ? undefined : versionIn(flags.adapter),
    includeSkills: flags.includeSkill,
    excludeSkills: flags.excludeSkill,
    includeMcpServers: flags.includeMcpServer,
    excludeMcpServers: flags.excludeMcpServer,
    maxRequests: flags.maxRequests,
  }
  for (;;) {
    try {
      return await api.openSession(input)
    } catch (error) {
      if (!canAsk() || !(await lend(() => mend(api, input, error)))) throw error
    }
  }
}

export function modeIn({ yolo, permissionMode }: ModeFlags): RunFlags['permissionMode'] {
  return yolo ? 'bypassPermissions' : permissionMode
}

async function mend(api: Api, input: Input<'openSession'>, error: unknown): Promise<boolean> {
  if (systemCode(error) === 'folder_missing' && !input.moveHere) {
    const { confirm } = await import('@clack/prompts')
    const message = `${harmless((error as Error).message)} Continue in ${input.cwd}?`
    input.moveHere = (await confirm({ message, output: process.stderr })) === true
    return input.moveHere
  }
  if (systemCode(error) !== 'trust_required') return false
  const [{ askTrust }, { trustOf }] = await Promise.all([import('./trust-prompt.js'), import('../config/trust.js')])
  const cwd = await folderOf(api, input)
  const options = { clineVersion: input.clineVersion, anyBinary: Boolean(input.resume ?? input.fork) }
  return !trustOf(cwd, process.env, options).trusted && askTrust(cwd, options)
}

/** A resumed session runs in its own folder, so that is the one to trust. */
async function folderOf(api: Api, input: Input<'openSession'>): Promise<string> {
  const { cwd, resume, fork, moveHere, scripted } = input
  const session = resume ?? fork
  if (session === undefined || moveHere) return cwd
  if (session !== true) return (await api.getSession({ session, cwd })).cwd
  const used = (await api.listSessions({ cwd })).filter(({ title, parentId }) => title && !parentId)
  return (used.find((earlier) => scripted || !earlier.scripted) ?? used[0])?.cwd ?? cwd
}
