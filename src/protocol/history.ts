import * as z from 'zod'
import type { SessionEvent } from './events.js'
import { Problem } from './values.js'

export const HistorySource = z.object({
  source: z
    .string()
    .optional()
    .describe(
      "Cline's data folder, or the extension's storage; it may start with ~. Default: all that Cline and its extension use.",
    ),
  cwd: z.string().describe("The caller's folder, which names the current project."),
  allProjects: z.boolean().optional(),
  maxFileSizeBytes: z.number().int().positive().optional().describe('Can lower the configured limit, never raise it.'),
})
export type HistorySource = z.infer<typeof HistorySource>

export const HistoryEntry = z.object({
  nativeSessionId: z.string(),
  title: z.string(),
  cwd: z.string(),
  importable: z.boolean(),
  imported: z.boolean(),
  newTurns: z.boolean().describe('It is imported, and has since gained something that importing it again brings.'),
  problem: Problem.nullable(),
  sessionId: z.string().nullable().describe('Our session, once imported.'),
  parentNativeSessionId: z.string().nullable(),
  sizeBytes: z.number().nullable(),
  updatedAt: z.string(),
})
export type HistoryEntry = z.infer<typeof HistoryEntry>

export const HistoryList = z.object({
  sessions: z.array(HistoryEntry),
  problems: z.array(Problem),
  scanned: z.object({
    root: z.string(),
    folders: z.array(z.string()).describe('Those that hold history.'),
    sessions: z.number(),
    matching: z.number(),
  }),
})
export type HistoryList = z.infer<typeof HistoryList>

export const ImportResult = z.object({
  imported: z.array(z.object({ sessionId: z.string(), nativeSessionId: z.string() })),
  skipped: z.array(z.object({ nativeSessionId: z.string(), problem: Problem })),
  problems: z.array(Problem).optional().describe('Folders that could not be read, when others could.'),
})
export type ImportResult = z.infer<typeof ImportResult>

export const ImportUpdate = z.discriminatedUnion('type', [
  z.object({ type: z.literal('progress'), done: z.number(), total: z.number() }),
  z.object({ type: z.literal('result'), result: ImportResult }),
])
export type ImportUpdate = z.infer<typeof ImportUpdate>

export const SearchHit = z.object({
  sessionId: z.string(),
  title: z.string(),
  snippet: z.string(),
  seq: z.number().optional().describe('Where in the log the item that matches begins.'),
})
export type SearchHit = z.infer<typeof SearchHit>

/** An imported event that is already JSON, on its way to the log. Never one of the `turn.*` events, which the log reads. */
export type EncodedEvent = { type: SessionEvent['type']; at: string; json: string }
