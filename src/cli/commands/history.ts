import { connectApi } from '../../client/connection.js'
import { OneworksError, toProblem } from '../../protocol/errors.js'
import type { HistoryEntry, HistoryList, HistorySource, ImportResult } from '../../protocol/history.js'
import type { Problem } from '../../protocol/values.js'
import type { HistoryFlags } from '../flags.js'
import { printJson, printLine, printNote, printProblem } from '../output.js'

const SCREENFUL = 50
const PROGRESS_EVERY_MS = { terminal: 100, log: 2000 }

function sourceOf({ source, allProjects }: HistoryFlags): HistorySource {
  return { source, allProjects, cwd: process.cwd() }
}

export async function listHistory(flags: HistoryFlags): Promise<void> {
  const limit = flags.json ? flags.limit : (flags.limit ?? SCREENFUL)
  const list = await connectApi(process.env).listHistory({ ...sourceOf(flags), limit })
  // Someone who has never used Cline has no history, which is no failure.
  const isRemark = ({ code }: Problem): boolean => code === 'history_not_found' && flags.source === undefined
  for (const problem of list.problems) {
    if (isRemark(problem)) printNote(explained(problem))
    else {
      printProblem(problem)
      process.exitCode = 1
    }
  }
  if (flags.json) printJson(list)
  else if (list.scanned.folders.length) printEntries(list, flags)
}

function printEntries({ sessions, scanned }: HistoryList, { allProjects }: HistoryFlags): void {
  const idWidth = Math.min(
    24,
    sessions.reduce((width, entry) => Math.max(width, entry.nativeSessionId.length), 0),
  )
  for (const entry of sessions) {
    const { nativeSessionId, updatedAt, title, cwd, problem } = entry
    const cells = [nativeSessionId.padEnd(idWidth), updatedAt.slice(0, 10), stateOf(entry).padEnd(8), title]
    printLine([...cells, ...(allProjects ? [`(${cwd})`] : [])].join('  '))
    if (problem) printLine(`  ${explained(problem)}`)
  }
  const others = scanned.sessions - scanned.matching
  const notes = [
    `Scanned ${counted(scanned.sessions)} in ${scanned.folders.join(', ')}.`,
    others && `${others} in other projects: see them with --all-projects.`,
    sessions.length < scanned.matching && `These are the newest ${sessions.length}: see more with --limit.`,
  ]
  printNote(notes.filter(Boolean).join(' '))
}

function stateOf({ imported, importable, newTurns }: HistoryEntry): string {
  return newTurns ? 'updated' : imported ? 'imported' : importable ? 'new' : 'skipped'
}

export async function importHistory(ids: string[], flags: HistoryFlags): Promise<void> {
  if (Boolean(flags.all) === ids.length > 0) {
    const hint = 'See the ids with `oneworks history list`.'
    throw new OneworksError('usage', 'Give either the ids of the sessions to import, or --all.', hint)
  }
  const result = await runImport(flags, flags.all ? undefined : ids).catch((error: unknown) => {
    if (flags.json) printJson({ imported: [], skipped: [], error: toProblem(error) })
    throw error
  })
  const refused = result.skipped.filter(({ problem }) => problem.code !== 'already_imported')
  if ((refused.length && !flags.all) || (result.problems && flags.all)) process.exitCode = 1
  for (const problem of result.problems ?? []) printProblem(problem)
  if (flags.json) return printJson(result)
  for (const { sessionId, nativeSessionId } of result.imported) printLine(`${sessionId}  ${nativeSessionId}`)
  for (const { nativeSessionId, problem } of refused) printNote(`${nativeSessionId}: ${explained(problem)}`, 'yellow')
  const known = result.skipped.length - refused.length
  const notes = [
    `Imported ${counted(result.imported.length)}.`,
    known && `Already imported: ${known}.`,
    refused.length && `Skipped: ${refused.length}.`,
    result.imported.length && 'Continue one with `oneworks --resume <session>`.',
    flags.all && !flags.allProjects && 'Add --all-projects for the sessions of other projects.',
  ]
  printNote(notes.filter(Boolean).join(' '))
}

async function runImport(flags: HistoryFlags, nativeSessionIds: string[] | undefined): Promise<ImportResult> {
  const { isTTY } = process.stderr
  const interrupt = new AbortController()
  process.once('SIGINT', () => interrupt.abort())
  let shownAt = performance.now()
  try {
    const updates = connectApi(process.env).importHistory({ ...sourceOf(flags), nativeSessionIds }, interrupt.signal)
    for await (const update of updates) {
      if (update.type === 'result') return update.result
      if (performance.now() - shownAt < PROGRESS_EVERY_MS[isTTY ? 'terminal' : 'log']) continue
      shownAt = performance.now()
      process.stderr.write(`Importing: ${update.done} of ${update.total}${isTTY ? '\r' : '\n'}`)
    }
  } finally {
    if (isTTY) process.stderr.write('\r\x1b[K')
  }
  throw new OneworksError('cancelled', 'The import was interrupted.', 'Run it again to import the rest.')
}

function explained({ message, hint }: Problem): string {
  return hint ? `${message} ${hint}` : message
}

function counted(sessions: number): string {
  return `${sessions} ${sessions === 1 ? 'session' : 'sessions'}`
}
