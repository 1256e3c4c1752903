import { connectApi } from '../../client/connection.js'
import { harmless } from '../../platform/terminal-text.js'
import type { Session } from '../../protocol/values.js'
import type { ScopeFlags } from '../flags.js'
import { printJson, printLine, printNote } from '../output.js'

const USUAL_LIMIT = 20
const UNITS = [
  ['y', 31_536_000],
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
] as const

export async function list(flags: ScopeFlags & { running?: true }): Promise<void> {
  const cwd = flags.allProjects ? undefined : process.cwd()
  const limit = flags.limit ?? (flags.json ? undefined : USUAL_LIMIT + 1)
  const sessions = await connectApi(process.env).listSessions({ cwd, running: flags.running, limit })
  if (flags.json) return printJson(sessions)
  if (sessions.length === 0) {
    return printNote(
      `No ${flags.running ? 'running ' : ''}sessions${cwd ? ' in this project; --all-projects shows the others' : ''}.`,
    )
  }
  const shown = sessions.slice(0, flags.limit ?? USUAL_LIMIT)
  const header = `${'ID'.padEnd(10)}${'STATUS'.padEnd(16)}${'UPDATED'.padEnd(10)}TITLE`
  printLine([header, ...shown.map((session) => row(session, cwd === undefined))].join('\n'))
  if (sessions.length > shown.length) printNote('There are more; --limit shows them.')
}

function row(
  { id, status, updatedAt, name, title, project, freshOnly, parentId }: Session,
  withProject: boolean,
): string {
  const marks = [
    parentId && '↳',
    name && `[${name}]`,
    title || '(no prompt yet)',
    freshOnly && '(fresh-only)',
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
