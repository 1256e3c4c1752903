import * as z from 'zod'
import { Diff, Restored } from './changes.js'
import { Answer, StoredEvent } from './events.js'
import { HistoryList, HistorySource, ImportUpdate, SearchHit } from './history.js'
import {
  ConfigImport,
  Job,
  McpServerInfo,
  Model,
  Project,
  PromptCommand,
  Session,
  SessionOptions,
  Upload,
} from './values.js'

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
  questions: z.boolean().optional().describe('Whether the model may ask questions. Default: unless `unattended`.'),
  typed: z
    .number()
    .int()
    .min(0)
    .optional()
    .describe('How much of `text` a person typed. An `@file` in the rest is not read.'),
  steer: z
    .boolean()
    .optional()
    .describe('During a turn, reach the model at the next tool boundary instead of waiting for the end.'),
  timeoutSeconds: z.number().positive().max(2_000_000).optional(),
})
const attendance = prompt.pick({ unattended: true, questions: true, timeoutSeconds: true }).shape
const nothing = z.object({})
const turn = z.number().int().positive().optional().describe('Counts from 1. Default: the last that changed files.')
const rules = z.array(z.string())
const job = target.extend({ jobId: z.string() })
const mcpServer = z.object({ cwd, server: z.string().min(1) })
const started = z.object({ turnId: z.string() })
const force = z.boolean().optional()

function operation<I extends z.ZodObject, O extends z.ZodType>(summary: string, input: I, output: O) {
  return { summary, input, output }
}

/** Each schema here is the TypeScript type, the server's validator and the OpenAPI description of one operation. */
export const OPERATIONS = {
  listSessions: operation(
    'List sessions, newest first: those of the project at `cwd`, or all.',
    z.object({
      cwd: cwd.optional(),
      running: z.boolean().optional().describe('Only those with a turn or a job.'),
      scripted: z.boolean().optional().describe('False: only conversations, and no sub-agents.'),
      limit,
    }),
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
      id: z.uuid().optional().describe('For a new session. Default: a random one.'),
      worktree: z.boolean().optional().describe('Give a new session its own branch and checkout.'),
      scripted: z.boolean().optional().describe('A script asks. Otherwise `true` prefers the latest conversation.'),
      allow: rules.optional().describe('Rules for this session.'),
      deny: rules.optional(),
      mcpServers: z
        .record(z.string(), z.unknown())
        .optional()
        .describe("An editor's servers, written as in the config. They are held in memory only."),
      moveHere: z.boolean().optional().describe("Continue at `cwd` if the session's own folder is gone."),
    }),
    Session,
  ),
  getSession: operation('Describe one session.', target, Session),
  updateSession: operation(
    'Rename a session, or change its model, effort or permission mode.',
    target.extend({
      name: name.nullable().optional(),
      effort: SessionOptions.shape.effort.nullable(),
      ...SessionOptions.pick({ model: true, permissionMode: true }).shape,
    }),
    Session,
  ),
  removeSession: operation(
    "Stop a session and delete it, with Cline's data for it. Without `force`, refused while it holds the only copy of someone's work.",
    target.extend({ force }),
    nothing,
  ),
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
    'Cancel the running turn, which holds the prompts queued behind it, or by `turnId` withdraw a queued prompt.',
    target.extend({
      turnId: z.string().optional(),
      ifQueued: z.boolean().optional().describe('Do nothing if that prompt has begun.'),
    }),
    nothing,
  ),
  runQueue: operation('Run the prompts that a stop or a crash left queued.', target, nothing),
  answerRequest: operation(
    'Answer an approval, a question or a sign-in choice. The first answer wins; later ones get `request_closed`.',
    target.extend({ requestId: z.string(), answer: Answer }),
    nothing,
  ),
  retryTurn: operation(
    'Send the last prompt again, with its attachments, after its turn failed.',
    target.extend({ ...attendance, permissionMode: prompt.shape.permissionMode }),
    started,
  ),
  approvePlan: operation(
    'Leave plan mode for `permissionMode`, and have the model carry out its plan.',
    target.extend({ ...attendance, permissionMode: SessionOptions.shape.permissionMode.unwrap() }),
    started,
  ),
  compactSession: operation(
    'Shorten what the model remembers, as a turn of its own. The transcript stays whole.',
    target.extend({ ...attendance, focus: z.string().max(10_000).optional() }),
    started,
  ),
  runCommand: operation(
    "Run a person's own command, unasked, as a turn of its own. The model hears of it with the next prompt.",
    target.extend({ command: z.string().min(1).max(100_000), turnId: prompt.shape.turnId }),
    started,
  ),
  listJobs: operation("List a session's jobs, oldest first.", target, z.array(Job)),
  readJob: operation(
    "Read a job's output from the byte `from`, or else its last part. Read on from `next`.",
    job.extend({ from: z.number().int().min(0).optional() }),
    z.object({ job: Job, text: z.string(), next: z.number() }),
  ),
  killJob: operation('End a job and all that it started.', job, Job),
  getDiff: operation(
    'What one turn, or with `all` the whole session, changed.',
    target.extend({ turn, all: z.boolean().optional() }),
    Diff,
  ),
  undo: operation(
    "Take back the agent's changes of a turn, or only those to `paths`. On a clash nothing changes.",
    target.extend({ turn, force, paths: z.array(z.string()).optional() }),
    Restored,
  ),
  redo: operation('Take back the last undo.', target, Restored),
  rewind: operation(
    'Go back to just before a prompt. The later conversation stays, as the fork `forkId`. Returns the prompt, to edit and send.',
    target.extend({ turnId: z.string(), what: z.enum(['files', 'conversation', 'both']), force }),
    Restored.extend({ text: z.string(), attachments: z.array(Upload), forkId: z.string().nullable() }),
  ),
  applyWorktree: operation(
    "Merge a worktree's changes into the checkout that it came from. On a clash nothing changes.",
    target,
    Restored,
  ),
  getPermissions: operation(
    "The rules that hold in a session, and the sandbox's state.",
    target,
    z.object({
      allow: rules,
      ask: rules,
      deny: rules,
      sandbox: z.object({ working: z.boolean(), detail: z.string() }),
    }),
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
  listModels: operation(
    "The models of a project's provider. Empty where it lists none.",
    z.object({ cwd }),
    z.array(Model),
  ),
  listCommands: operation(
    "A project's workflows and skills, and the prompts that its MCP servers had when they last connected.",
    z.object({ cwd, session: z.string().optional().describe('Only those that this session has.') }),
    z.array(PromptCommand),
  ),
  findFiles: operation(
    'The files below `cwd` that best fit a fuzzy query, relative to it.',
    z.object({ cwd, text: z.string().max(1000), limit }),
    z.array(z.string()),
  ),
  findFolders: operation(
    'Complete a typed folder, which may start with `~`. `folder` is the one that it names, if that exists.',
    z.object({ text: z.string().max(4096) }),
    z.object({ folder: z.string().nullable(), completions: z.array(z.string()) }),
  ),
  listProviders: operation(
    'The providers that can be chosen, and which of their key variables are set.',
    nothing,
    z.array(
      z.object({
        id: z.string(),
        baseUrl: z.string(),
        keyVariables: z.array(z.string()),
        present: z.array(z.string()),
        keyOptional: z.boolean(),
      }),
    ),
  ),
  chooseProvider: operation(
    'Write the first provider into the global config. Refused once one is configured.',
    z.object({
      cwd,
      provider: z.string(),
      credentialEnv: z.array(z.string()),
      baseUrl: z.string().optional(),
      model: z.string().optional(),
    }),
    Project,
  ),
  importConfig: operation(
    'Bring in the set-up of `cline`, or the servers and rules in a file.',
    z.object({
      cwd,
      from: z.string().min(1),
      source: z.enum(['global', 'project', 'user']).optional(),
      dryRun: z.boolean().optional(),
      withCode: z.boolean().optional().describe('Hooks and plugins too.'),
    }),
    ConfigImport,
  ),
  listMcpServers: operation(
    "A project's MCP servers. None is started or contacted.",
    z.object({ cwd }),
    z.array(McpServerInfo),
  ),
  signInToMcp: operation(
    'Sign in to an MCP server. Streams the address for a browser on this machine, and ends once the person has signed in.',
    mcpServer,
    z.object({ url: z.string() }),
  ),
  signOutOfMcp: operation("Delete an MCP server's stored tokens.", mcpServer, z.object({ signedOut: z.boolean() })),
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
