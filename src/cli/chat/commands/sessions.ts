import type { Session } from '../../../protocol/values.js'
import { contextMeter, count, formatUsage, MODE_SUMMARIES } from '../../../protocol/wording.js'
import { Picker } from '../dialogs.js'
import { bold, dim, table } from '../text.js'
import { type Command, type Context, required } from './command.js'

const SESSIONS_OFFERED = 1000

export const SESSIONS: Command[] = [
  {
    name: 'new',
    description: 'start a new session',
    async run(_, { controller }) {
      await controller.startAfresh()
      return [bold('New session')]
    },
  },
  {
    name: 'resume',
    argumentHint: '[session]',
    description: 'go to another session',
    async run(argument, context) {
      const resume = argument || (await pickSession(context))
      if (!resume) return undefined
      await context.controller.switchTo({ resume })
      return `Resumed ${nameOf(context.controller.requireUsed().session)}.`
    },
  },
  {
    name: 'fork',
    argumentHint: '[name]',
    description: 'carry on in a copy of this session',
    async run(name, { controller }) {
      const { id, permissionMode } = controller.requireUsed().session
      await controller.switchTo({ fork: id, name: name || undefined, permissionMode })
      return `You are now in a copy. /resume ${id} goes back to the original.`
    },
  },
  {
    name: 'name',
    argumentHint: '<name>',
    description: 'name the session, for --resume',
    async run(name, { controller }) {
      await controller.change({ name: required(name, 'name', '/name login-bug') })
      return `Name: ${name}.`
    },
  },
  {
    name: 'status',
    description: 'show the session, its model and what it has used',
    async run(_, { controller, view }) {
      const { mode, model, effort, provider, cwd } = controller
      const { id, name, usage, context, jobs, worktree } = controller.used?.session ?? {}
      const meter = context && contextMeter(context)
      const facts = {
        Session: id ? [id, name].filter(Boolean).join(' · ') : 'begins with the first prompt',
        Folder: cwd,
        Worktree: worktree && '/apply brings its changes into the original checkout',
        Provider: provider,
        Model: model ?? "the provider's default",
        Effort: effort ?? 'default',
        Mode: mode && `${mode}: ${MODE_SUMMARIES[mode]}`,
        Context: meter && `${meter.amount} tokens${meter.percent === null ? '' : ` (${meter.percent}%)`}`,
        Usage: usage && formatUsage(usage),
        Running: jobs ? count(jobs, 'job') : undefined,
      }
      return table(
        Object.entries(facts).filter((fact): fact is [string, string] => Boolean(fact[1])),
        view.columns,
      )
    },
  },
  {
    name: 'web',
    description: 'continue in the browser',
    async run(_, { api, controller }) {
      const { url } = await api.openWeb({ cwd: controller.cwd, session: controller.used?.session.id })
      return `Open this address, which works once:\n${url}`
    },
  },
]

/** Conversations come before what only scripts have used. */
async function pickSession({ api, controller, view }: Context): Promise<string | undefined> {
  const latest = { cwd: process.cwd(), limit: SESSIONS_OFFERED }
  const [talks, all] = await Promise.all([api.listSessions({ ...latest, scripted: false }), api.listSessions(latest)])
  const options = [...talks, ...all.filter(({ scripted }) => scripted)]
    .filter(({ id, parentId, freshOnly }) => id !== controller.conversation?.session.id && !parentId && !freshOnly)
    .map((session) => ({ value: session.id, label: nameOf(session), detail: detailOf(session) }))
  const older = all.length === SESSIONS_OFFERED ? ' For an older one than these, type /resume and its name or id.' : ''
  if (options.length) return view.ask(new Picker(`Resume which session?${older}`, options))
  view.print(['', dim('  This project has no other session.')])
  return undefined
}

function nameOf({ name, title, id }: Session): string {
  return [name, title].filter(Boolean).join(': ') || id
}

function detailOf({ updatedAt, status, scripted, forkOf, worktree }: Session): string {
  const minutes = Math.max(Math.floor((Date.now() - Date.parse(updatedAt)) / 60_000), 0)
  const age =
    minutes < 60 ? `${minutes}m` : minutes < 1440 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / 1440)}d`
  const busy = status !== 'dormant' && status !== 'idle' && status
  return [`${age} ago`, busy, forkOf && 'fork', worktree && 'worktree', scripted && 'script']
    .filter(Boolean)
    .join(' · ')
}
