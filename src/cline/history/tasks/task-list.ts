import { closeSync, openSync, readSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import * as z from 'zod'
import { OneworksError } from '../../../protocol/errors.js'
import { LIMITS } from '../../../protocol/limits.js'
import { readJsonFile } from '../artifact.js'
import type { Source } from '../location.js'
import { amount, timestamp } from '../messages.js'
import type { NativeRow } from '../native-row.js'
import { inspect, READ_ONLY } from '../source-file.js'

const CONVERSATION = 'api_conversation_history.json'
/** The first message names the task and its folder. Images may come between the two. */
const OPENING_BYTES = [64 * 1024, 1024 * 1024, 16 * 1024 * 1024]
const TITLE_LENGTH = 400

const IndexEntry = z.object({
  id: z.string(),
  ts: timestamp,
  task: z.string().nullish(),
  cwdOnTaskInitialization: z.string().nullish(),
  conversationHistoryDeletedRange: z.array(z.number()).nullish(),
  ...{ tokensIn: amount, tokensOut: amount, cacheReads: amount, cacheWrites: amount, totalCost: amount },
})
type IndexEntry = z.infer<typeof IndexEntry>

/** The folders under `tasks/`, and the size of their index. No file is opened. */
export async function surveyTasks(source: Source): Promise<{ ids: string[]; indexBytes: number }> {
  const entries = inspect(source.sessionsFolder, 'folder')
    ? await readdir(source.sessionsFolder, { withFileTypes: true })
    : []
  const ids = entries.flatMap((entry) => (entry.isFile() ? [] : entry.name))
  return { ids, indexBytes: (ids.length && indexFile(source)?.size) || 0 }
}

/** The folders say which tasks there are. The index only describes them: older extensions kept it elsewhere. */
export async function readTasks(source: Source, ids: string[]): Promise<NativeRow[]> {
  const index = await readIndex(source)
  return ids.flatMap((id): NativeRow | [] => {
    const entry = index.get(id)
    const messagesPath = join(source.sessionsFolder, id, CONVERSATION)
    const known = { title: entry?.task ?? '', cwd: entry?.cwdOnTaskInitialization ?? '' }
    const found = describe(messagesPath, known)
    if (!found) return []
    const { title, cwd, modifiedMs } = found
    const { tokensIn, tokensOut, cacheReads, cacheWrites, totalCost } = entry ?? {}
    const totals = entry && {
      inputTokens: (tokensIn ?? 0) + (cacheReads ?? 0) + (cacheWrites ?? 0),
      outputTokens: tokensOut,
      cacheReadTokens: cacheReads,
      cacheWriteTokens: cacheWrites,
      cost: totalCost,
    }
    const endedAt = entry?.ts ?? Math.floor(modifiedMs)
    return {
      ...{ source, id, cwd, parentId: null, parentCwd: null, prompt: '', messagesPath },
      title: title.trimStart().slice(0, TITLE_LENGTH),
      // A task's id is the time at which it began.
      startedAt: new Date(/^\d{13}$/.test(id) ? Number(id) : endedAt).toISOString(),
      task: { endedAt, totals, truncatedTo: entry?.conversationHistoryDeletedRange?.[1] },
    }
  })
}

function indexFile({ databaseFolder: path }: Source) {
  const stats = inspect(dirname(path), 'folder') && inspect(path, 'file')
  return stats && { path, size: stats.size, modifiedMs: stats.mtimeMs }
}

async function readIndex(source: Source): Promise<Map<string, IndexEntry>> {
  const file = indexFile(source)
  const json = await (file && readJsonFile(file, LIMITS.historyArtifactBytes))?.catch((error: unknown) => {
    // The conversations are whole without it.
    if (!(error instanceof OneworksError)) throw error
  })
  const entries = (Array.isArray(json) ? json : []).flatMap((entry) => IndexEntry.safeParse(entry).data ?? [])
  return new Map(entries.map((entry) => [entry.id, entry]))
}

type Description = { title: string; cwd: string }

/** Fills in what the index does not say. Undefined for a task that never sent a request. */
function describe(path: string, known: Description): (Description & { modifiedMs: number }) | undefined {
  let { title, cwd } = known
  try {
    const stats = inspect(dirname(path), 'folder') && inspect(path, 'file')
    if (!stats) return undefined
    for (const bytes of OPENING_BYTES) {
      if (title && cwd) break
      const opening = readOpening(path, Math.min(bytes, stats.size))
      title ||= unescaped(/<task>((?:(?!<\/task>)[^"\\]|\\u\w{4}|\\[^u]){0,400})/.exec(opening)?.[1])
      cwd ||= folderIn(opening)
      if (bytes >= stats.size || /"role":\s*"assistant"/.test(opening)) break
    }
    return { title, cwd, modifiedMs: stats.mtimeMs }
  } catch {
    // The same fault is met, and reported, when the task itself is read.
    return { title, cwd, modifiedMs: 0 }
  }
}

/** With several folders open, the heading gives only a name, and the first of the workspaces is the main one. */
function folderIn(json: string): string {
  const [, heading] = /# Current Working Directory \(([^"]{1,4096}?)\) Files/.exec(json) ?? []
  if (!heading?.startsWith('Primary: ')) return unescaped(heading)
  return unescaped(unescaped(/\\"workspaces\\": \{\\n\s*\\"([^"]{1,4096})\\": \{/.exec(json)?.[1]))
}

function unescaped(inJsonString = ''): string {
  return JSON.parse(`"${inJsonString}"`)
}

function readOpening(path: string, bytes: number): string {
  const file = openSync(path, READ_ONLY)
  try {
    const buffer = Buffer.allocUnsafe(bytes)
    return buffer.toString('utf8', 0, readSync(file, buffer))
  } finally {
    closeSync(file)
  }
}
