import * as z from 'zod'
import { Answer, StoredEvent } from './events.js'
import { HistoryList, HistorySource, ImportUpdate, SearchHit } from './history.js'
import { Project, Session, SessionOptions, Upload } from './values.js'

const cwd = z.string().min(1).describe('An absolute folder; its project is the nearest project root at or above it.')
const target = z.object({
  session: z.string().min(1).describe('An id, a unique prefix of one, or a name.'),
  cwd: cwd.optional().describe('Decides between projects that use the same name.'),
})
// In a URL, `.` and `..` would name a folder and not the session.
const name = z
  .string()
  .trim()
  .min(1)
  .max(200)
  .regex(/^(?!\.\.?$)/, 'Use more than dots.')
const limit = z.number().int().positive().optional()
const earlierSession = z.union([z.string().min(1), z.literal(true)]).optional()
const prompt = target.extend({
  text: z.string(),
  attachments: z.array(Upload).optional(),
  turnId: z
    .string()
    .min(1)
    .max(100)
    .optional()
    .describe('Chosen by the caller, so that a retry starts no second turn.'),
  unattended: z.boolean().optional().describe('Nobody can answer: reject what needs approval instead of waiting.'),
  permissionMode: SessionOptions.shape.permissionMode.describe("For this turn alone. Default: the session's."),
  timeoutSeconds: z.number().positive().max(2_000_000).optional(),
})
const nothing = z.object({})

function operation<I extends z.ZodObject, O extends z.ZodType>(summary: string, input: I, output: O) {
  return { summary, input, output }
}

/** Each schema here is the TypeScript type, the server's validator and the OpenAPI description of one operation. */
export const OPERATIONS = {
  listSessions: operation(
    'List sessions, newest first: those of the project at `cwd`, or all.',
    z.object({ cwd: cwd.optional(), running: z.boolean().optional(), limit }),
    z.array(Session),
  ),
  watchSessions: operation(
    'Follow changes to the session list. The first, empty, change says that the watch has begun.',
    nothing,
    z.object({ changed: z.array(Session), removed: z.array(z.string()) }),
  ),
  openSession: operation(
    'Create, resume or fork a session. `true` takes the latest of the project. Config and trust are checked here.',
    SessionOptions.extend({
      cwd,
      name: name.optional(),
      resume: earlierSession,
      fork: earlierSession,
      modePerTurn: z
        .boolean()
        .optional()
        .describe('A mode that approves everything is checked, but not stored: each prompt names it.'),
      moveHere: z.boolean().optional().describe("Continue at `cwd` if the session's own folder is gone."),
    }),
    Session,
  ),
  getSession: operation('Describe one session.', target, Session),
  updateSession: operation(
    'Rename a session, or change its model or permission mode.',
    target.extend({
      name: name.nullable().optional(),
      ...SessionOptions.pick({ model: true, permissionMode: true }).shape,
    }),
    Session,
  ),
  removeSession: operation("Stop a session and delete it, with Cline's data for it.", target, nothing),
  stopSession: operation("Cancel the turn, let Cline save, and end the session's processes.", target, Session),
  killSession: operation("End the session's processes at once.", target, Session),
  readEvents: operation(
    'Read the log, or its last `limit` items before `before`. Text pieces come merged. Follow on from `cursor`.',
    target.extend({ before: z.number().int().optional(), limit }),
    z.object({
      session: Session,
      events: z.array(StoredEvent),
      cursor: z.number(),
      earlier: z.number().nullable().describe('The `before` that reads the previous page; null at the start.'),
    }),
  ),
  followEvents: operation(
    'Stream the events after `after` (or `Last-Event-ID`), then new ones as they are stored.',
    target.extend({ after: z.number().int().min(0).optional() }),
    StoredEvent,
  ),
  sendPrompt: operation(
    'Start a turn, or queue it behind the running one, and return at once.',
    prompt,
    z.object({ turnId: z.string() }),
  ),
  runTurn: operation(
    "Like sendPrompt, but stream the turn's events to its end. Closing the stream early cancels the turn.",
    prompt,
    StoredEvent,
  ),
  cancelTurn: operation(
    'Cancel the running turn or, by `turnId`, withdraw a queued prompt.',
    target.extend({ turnId: z.string().optional() }),
    nothing,
  ),
  runQueue: operation('Run the prompts that a stop or a crash left queued.', target, nothing),
  answerRequest: operation(
    'Answer an approval or a sign-in choice. The first answer wins; later ones get `request_closed`.',
    target.extend({ requestId: z.string(), answer: Answer }),
    nothing,
  ),
  search: operation(
    'Search the text of sessions: those of the project at `cwd`, or all.',
    z.object({ text: z.string().min(1).max(1000), cwd: cwd.optional(), limit }),
    z.array(SearchHit),
  ),
  listHistory: operation("Preview Cline's own history.", HistorySource.extend({ limit }), HistoryList),
  previewHistory: operation(
    "Read one session of Cline's history without importing it.",
    HistorySource.extend({ nativeSessionId: z.string() }),
    z.array(StoredEvent),
  ),
  importHistory: operation(
    'Import the named sessions, or all in scope. Streams progress, then the result.',
    HistorySource.extend({ nativeSessionIds: z.array(z.string()).optional() }),
    ImportUpdate,
  ),
  getProject: operation("Describe a project's set-up and what it asks to be trusted with.", z.object({ cwd }), Project),
  trustProject: operation(
    'Agree to the list that `digest` names. Refused if the list has changed since.',
    z.object({ cwd, digest: z.string() }),
    Project,
  ),
  warmUp: operation(
    'Start Cline ahead of a prompt, for a new session at `cwd` or for `session`. Best effort.',
    z.object({ cwd, session: z.string().optional(), model: z.string().optional() }),
    nothing,
  ),
  openDemo: operation(
    'Create a temporary project with a failing test and a session that a built-in scripted model drives.',
    nothing,
    z.object({ session: Session, prompts: z.array(z.string()) }),
  ),
  signOut: operation('Stop the sessions that use the stored login, and delete it.', nothing, nothing),
  serverStatus: operation(
    'Describe the server.',
    nothing,
    z.object({ running: z.boolean(), pid: z.number().nullable(), spares: z.number() }),
  ),
  stopServer: operation(
    'Stop every session and exit.',
    z.object({
      ifUnused: z.boolean().optional().describe('Only if it was started with CI=true and nothing else is using it.'),
    }),
    z.object({ stopped: z.boolean() }),
  ),
  openWeb: operation(
    "Serve the page on loopback and lend it the caller's environment. Only over the socket.",
    z.object({ cwd, port: z.number().int().min(0).max(65535).optional(), session: z.string().optional() }),
    z.object({ url: z.string() }),
  ),
}
