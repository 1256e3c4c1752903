import * as z from 'zod'
import { ChangedFile } from './changes.js'
import { PERMISSION_MODES } from './modes.js'
import { Job, Problem, TurnStatus, Usage } from './values.js'

export const Image = z.object({ mediaType: z.string(), data: z.string().describe('Base64.') })
export type Image = z.infer<typeof Image>

export const Attachment = z.object({
  name: z.string(),
  mediaType: z.string(),
  size: z.number(),
  data: z.string().describe('Base64.'),
})
export type Attachment = z.infer<typeof Attachment>

export const FileDiff = z.object({ path: z.string(), patch: z.string().describe('Unified diff hunks, from `@@` on.') })
export type FileDiff = z.infer<typeof FileDiff>

export const ToolCall = z.object({
  callId: z.string().describe('Unique among the calls still open; some providers reuse an id every turn.'),
  name: z.string(),
  kind: z.enum(['read', 'search', 'fetch', 'edit', 'execute', 'think', 'other']),
  subjects: z.array(z.string()).describe('The whole commands, paths, queries or URLs that the call acts on.'),
  input: z.unknown(),
  diffs: z.array(FileDiff).optional(),
})
export type ToolCall = z.infer<typeof ToolCall>

export const ToolOutcome = z.enum(['completed', 'failed', 'rejected', 'interrupted'])
export type ToolOutcome = z.infer<typeof ToolOutcome>

export const AuthMethod = z.object({ id: z.string(), name: z.string() })
export type AuthMethod = z.infer<typeof AuthMethod>

export const Request = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('approval'),
    call: ToolCall,
    reason: z.string(),
    remember: z.array(z.string()).describe('The rules that a session or project answer adds. Empty: once only.'),
    suggested: z.array(z.string()).optional().describe('Wider rules that a person may prefer, such as a prefix.'),
    modes: z.array(z.enum(PERMISSION_MODES)).optional().describe('The modes in which this call would not ask.'),
    sandboxRemedy: z.string().optional().describe('The sandbox does not work here. This line mends it.'),
    agent: z.string().optional().describe('The sub-agent that asks.'),
  }),
  z.object({ kind: z.literal('sign-in'), methods: z.array(AuthMethod) }),
  z.object({ kind: z.literal('question'), question: z.string(), options: z.array(z.string()) }),
])
export type Request = z.infer<typeof Request>

export const Answer = z.union([
  z.object({
    decision: z.enum(['allow', 'deny']),
    scope: z.enum(['once', 'session', 'project']).optional(),
    reason: z.string().max(100_000).optional().describe('It reaches the model.'),
    rules: z.array(z.string()).max(50).optional().describe("To remember in place of the request's `remember`."),
    mode: z.enum(PERMISSION_MODES).optional().describe('Switch the session to this mode as well.'),
  }),
  z.object({ text: z.string().max(100_000) }).describe("One of a question's options, or any other words."),
  z.object({ methodId: z.string() }),
])
export type Answer = z.infer<typeof Answer>

const action = z.enum(['command', 'compact']).optional().describe('The host does it without prompting the model.')
const prompt = {
  turnId: z.string(),
  text: z.string(),
  typed: z.number().optional().describe('How much of `text` a person typed, if not all.'),
  action,
  attachments: z.array(Attachment).optional(),
}

/** The one vocabulary of live turns, imports, storage, streams and the library. */
export const SessionEvent = z.discriminatedUnion('type', [
  z
    .object({ type: z.literal('turn.queued'), ...prompt, steer: z.boolean().optional() })
    .describe('Only for a prompt that has to wait its turn.'),
  z.object({
    type: z.literal('turn.started'),
    ...prompt,
    permissionMode: z.enum(PERMISSION_MODES).optional(),
    number: z.number().optional().describe('What diff and undo call this turn.'),
  }),
  z
    .object({ type: z.literal('turn.joined'), ...prompt })
    .describe('A steering prompt reached the model within the running turn. Both end together.'),
  z.object({ type: z.literal('text'), text: z.string() }).describe('A piece of the reply.'),
  z.object({ type: z.literal('reasoning'), text: z.string() }),
  z
    .object({ type: z.literal('reply.discarded') })
    .describe('The text and reasoning since the last prompt or tool broke off, and the model starts them again.'),
  z.object({ type: z.literal('tool.called'), call: ToolCall }),
  z.object({
    type: z.literal('tool.decided'),
    callId: z.string(),
    allowed: z.boolean(),
    by: z.enum(['policy', 'hook', 'user', 'nobody']),
    reason: z.string(),
  }),
  z
    .object({ type: z.literal('tool.output'), callId: z.string(), text: z.string() })
    .describe("A piece of a running command's output, with its colour codes. A flood is thinned out."),
  z.object({
    type: z.literal('tool.ended'),
    callId: z.string(),
    status: ToolOutcome,
    output: z.string(),
    images: z.array(Image).optional(),
    diffs: z.array(FileDiff).optional().describe('What was written, where that differs from the call as first shown.'),
  }),
  z
    .object({ type: z.literal('rewound'), from: z.number() })
    .describe('The events from the `seq` `from` on were taken out of this session, and are in a fork of it.'),
  z.object({ type: z.literal('job'), job: Job }).describe('A job began or ended. It may come between turns.'),
  z
    .object({ type: z.literal('agent'), callId: z.string(), name: z.string(), childId: z.string() })
    .describe('A call started a sub-agent, whose own events are in the session `childId`.'),
  z
    .object({
      type: z.literal('changes'),
      turn: z.number(),
      files: z.array(ChangedFile),
      more: z.number().optional().describe('How many further files changed. The diff lists them all.'),
    })
    .describe('What the turn that is ending changed. Turns count from 1.'),
  z.object({ type: z.literal('request.opened'), requestId: z.string(), request: Request }),
  z.object({ type: z.literal('request.closed'), requestId: z.string(), answer: Answer.nullable() }),
  z.object({
    type: z.literal('sign-in'),
    state: z.enum(['waiting', 'completed', 'failed', 'cancelled']),
    methodId: z.string(),
    url: z.string().optional(),
    code: z.string().optional(),
  }),
  z.object({
    type: z.literal('mcp'),
    server: z.string(),
    status: z.enum(['connected', 'failed', 'skipped']),
    reason: z.string().optional(),
  }),
  z.object({
    type: z.literal('notice'),
    level: z.enum(['info', 'warning', 'error']),
    code: z.string(),
    text: z.string(),
  }),
  z
    .object({
      type: z.literal('turn.ended'),
      turnId: z.string(),
      action,
      status: TurnStatus,
      usage: Usage.nullable(),
      error: Problem.nullable(),
    })
    .describe('Exactly one for each turn, also for a queued prompt that was withdrawn.'),
])
export type SessionEvent = z.infer<typeof SessionEvent>
export type EventOf<T extends SessionEvent['type']> = Extract<SessionEvent, { type: T }>

export const StoredEvent = z.intersection(
  z.object({ sessionId: z.string(), seq: z.number().describe('Counts from 1 in each session.'), at: z.string() }),
  SessionEvent,
)
export type StoredEvent = z.infer<typeof StoredEvent>
