import { closeSync, openSync, readSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import * as z from 'zod'
import { OneworksError } from '../../protocol/errors.js'
import { formatBytes } from '../../protocol/limits.js'
import { exceededBound } from './json-bounds.js'
import { asBlocks, Message } from './messages.js'
import type { NativeRow } from './native-row.js'
import { inspect, READ_ONLY, RESTORE_HINT } from './source-file.js'

export type ArtifactFile = { path: string; size: number; modifiedMs: number }
/** `stored` is what Cline can continue from: for its own files, `messages` with every field that it wrote. */
export type ArtifactContents = { messages: Message[]; stored: unknown[] }

const Envelope = z.object({
  origin: z.object({ sessionId: z.string().nullish() }).nullish(),
  messages: z.array(Message),
})
const UTF8 = new TextDecoder()
const REWRITE = { withinMs: 1000, pauseMs: 50, attempts: 5 }

/**
 * Finds a row's artifact without opening it. The row's path is absolute, and perhaps another machine's, so only its
 * last two segments count: whatever it says, the file is two levels below `sessionsFolder`.
 */
export function findArtifact({ id, messagesPath, source, task }: NativeRow): ArtifactFile {
  const { sessionsFolder } = source
  const segments = messagesPath.split(/[\\/]/)
  const [folder = '', name = ''] = segments.slice(-2)
  if (!messagesPath) throw missing('Its row names no messages file.')
  if (![id, folder, name].every(isPlainName) || segments.includes('..') || !(task || name.endsWith('.messages.json'))) {
    const message = `Its row has an id or a path that leads outside Cline's session files: ${messagesPath}`
    throw new OneworksError('history_unsafe_path', message, 'Only sessions/<id>/<name>.messages.json is ever read.')
  }
  const path = join(sessionsFolder, folder, name)
  const stats = inspect(join(sessionsFolder, folder), 'folder') && inspect(path, 'file')
  if (!stats) throw missing(`${path} does not exist.`)
  return { path, size: stats.size, modifiedMs: stats.mtimeMs }
}

function isPlainName(name: string): boolean {
  return /^(?!\.\.?$)[^\\/\p{Cc}]{1,255}$/u.test(name)
}

function missing(message: string): OneworksError {
  return new OneworksError('history_artifact_missing', message, RESTORE_HINT)
}

/** Cline rewrites an artifact in place, so one that was just written and does not parse gets another look. */
export async function readJsonFile(file: ArtifactFile, maxBytes: number): Promise<unknown> {
  let { size, modifiedMs } = file
  for (let attempt = 1; ; attempt++) {
    try {
      const json = readText(file.path, size, maxBytes)
      const bound = exceededBound(json)
      if (bound) throw new OneworksError('history_too_complex', `${file.path} ${bound}.`, RESTORE_HINT)
      return JSON.parse(json)
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error
      if (attempt === REWRITE.attempts || Math.abs(Date.now() - modifiedMs) > REWRITE.withinMs) {
        throw new OneworksError('history_artifact_corrupt', `${file.path} is not valid JSON.`, RESTORE_HINT)
      }
    }
    await sleep(REWRITE.pauseMs)
    const stats = inspect(file.path, 'file')
    if (stats) [size, modifiedMs] = [stats.size, stats.mtimeMs]
  }
}

function readText(path: string, size: number, maxBytes: number): string {
  if (size > maxBytes) {
    const hint = 'To raise the limit, set nativeHistoryImport.maxFileSizeBytes in the global config.'
    const message = `${path} is ${formatBytes(size)}; the limit is ${formatBytes(maxBytes)}.`
    throw new OneworksError('history_too_large', message, hint)
  }
  const file = openSync(path, READ_ONLY)
  try {
    const bytes = Buffer.allocUnsafe(size)
    return UTF8.decode(bytes.subarray(0, readSync(file, bytes)))
  } finally {
    closeSync(file)
  }
}

export function requireShape<T>(schema: z.ZodType<T>, value: unknown, path: string): T {
  const result = schema.safeParse(value)
  if (result.success) return result.data
  const place = z.core.toDotPath(result.error.issues[0]?.path ?? []) || 'its start'
  throw new OneworksError('history_shape', `${path} is not in Cline's format at ${place}.`, RESTORE_HINT)
}

export function parseArtifact(json: unknown, path: string, sessionId: string): ArtifactContents {
  const artifact = json as { version?: unknown; messages: ({ content?: unknown } | null)[] } | null
  if (artifact?.version !== 1) {
    const found = artifact?.version === undefined ? 'no version' : `version ${JSON.stringify(artifact.version)}`
    const hint = 'If a later Cline wrote it, upgrade oneworks-cline.'
    throw new OneworksError('history_version', `${path} has ${found.slice(0, 40)}; only version 1 is known.`, hint)
  }
  if (Array.isArray(artifact.messages))
    for (const message of artifact.messages)
      if (typeof message?.content === 'string') message.content = asBlocks(message.content)
  const data = requireShape(Envelope, artifact, path)
  const owner = data.origin?.sessionId ?? sessionId
  if (owner !== sessionId) {
    throw new OneworksError('history_origin', `${path} belongs to session ${owner.slice(0, 255)}.`, RESTORE_HINT)
  }
  return { messages: data.messages, stored: artifact.messages }
}
