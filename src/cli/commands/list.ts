import { connectApi } from '../../client/connection.js'
import { harmless } from '../../platform/terminal-text.js'
import type { Session } from '../../protocol/values.js'
import { count } from '../../protocol/wording.js'
import type { ScopeFlags } from '../flags.js'
import { printJson, printLine, printNote } from '../output.js'

const USUAL_LIMIT = 20
const CONVERSATION_ROWS = 15
const UNITS = [
  ['y', 31_536_000],
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
] as const

export async function list(flags: ScopeFlags & { running?: true }): Promise<void> {
  const api = connectApi(process.env)
  const filter = { cwd: flags.allProjects ? undefined : process.cwd(), running: flags.running }
  const limit = flags.limit ?? (flags.json ? undefined : USUAL_LIMIT + 1)
  const newest = await api.listSessions({ ...filter, limit })
  if (flags.json) return printJson(newest)
  if (newest.length === 0) {
    const scope = filter.cwd ? ' in this project; --all-projects shows the others' : ''
    return printNote(`No ${flags.running ? 'running ' : ''}sessions${scope}.`)
  }
  const more = !flags.limit && newest.length > USUAL_LIMIT
  const shown = more ? withRoomFor(await api.listSessions({ ...filter, scripted: false, limit }), newest) : newest
  const header = `${'ID'.padEnd(10)}${'STATUS'.padEnd(16)}${'UPDATED'.padEnd(10)}TITLE`
  printLine([header, ...underParents(shown).map((session) => row(session, !filter.cwd))].join('\n'))
  if (more) printNote('There are more; --limit shows them.')
}

/** However many one-shot runs and sub-agents are newer, most of the rows are kept for conversations. */
function withRoomFor(conversations: Session[], newest: Session[]): Session[] {
  const kept = conversations.filter(({ title }) => title).slice(0, CONVERSATION_ROWS)
  const others = newest.filter(({ id }) => !kept.some((session) => session.id === id))
  return [...kept, ...others].slice(0, USUAL_LIMIT).sort((a, b) => (a.updatedAt < b.updatedAt ? 1 : -1))
}

function underParents(sessions: Session[]): Session[] {
  const ids = new Set(sessions.map(({ id }) => id))
  const children = new Map<string | null, Session[]>()
  for (const session of sessions) {
    const parent = session.parentId && ids.has(session.parentId) ? session.parentId : null
    if (!children.get(parent)?.push(session)) children.set(parent, [session])
  }
  const below = (parent: string | null): Session[] =>
    (children.get(parent) ?? []).flatMap((session) => [session, ...below(session.id)])
  return below(null)
}

function row(session: Session, withProject: boolean): string {
  const { id, status, updatedAt, name, title, project, parentId, forkOf, jobs } = session
  const kinds = [
    parentId ? `sub-agent of ${parentId.slice(0, 8)}` : session.scripted && 'script',
    forkOf && `fork of ${forkOf.slice(0, 8)}`,
    session.worktree && 'worktree',
    jobs > 0 && count(jobs, 'job'),
    session.freshOnly && 'fresh-only',
  ].filter(Boolean)
  const marks = [
    parentId && '↳',
    name && `[${name}]`,
    title || '(no prompt yet)',
    kinds.length > 0 && `(${kinds.join(', ')})`,
    withProject && `· ${project}`,
  ]
  const words = harmless(marks.filter(Boolean).join(' ')).replace(/\s+/g, ' ')
  return `${id.slice(0, 8).padEnd(10)}${status.padEnd(16)}${age(updatedAt).padEnd(10)}${words}`
}

function age(time: string): string {
  const seconds = (Date.now() - Date.parse(time)) / 1000
  const unit = UNITS.find(([, size]) => seconds >= size)
  return unit ? `${Math.floor(seconds / unit[1])}${unit[0]} ago` : 'just now'
}
