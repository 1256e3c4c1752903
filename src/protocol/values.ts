import * as z from 'zod'
import { EFFORT_CHOICES, EFFORTS, PERMISSION_MODES } from './modes.js'

export const Problem = z.object({ code: z.string(), message: z.string(), hint: z.string().optional() })
export type Problem = z.infer<typeof Problem>

export const Usage = z.object({
  inputTokens: z.number().describe('Includes cache reads.'),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
  costUsd: z.number().nullable().describe('Null when the model has no known price.'),
})
export type Usage = z.infer<typeof Usage>

export const SessionStatus = z
  .enum(['dormant', 'queued', 'starting', 'authenticating', 'idle', 'running', 'waiting', 'stopping'])
  .describe('`queued`: waits for a free Cline process. `waiting`: needs a person to answer a request.')
export type SessionStatus = z.infer<typeof SessionStatus>

export const ContextUse = z.object({
  used: z.number().describe('Tokens in the conversation as the model gets it now.'),
  window: z.number().nullable(),
})
export type ContextUse = z.infer<typeof ContextUse>

export const Session = z.object({
  id: z.string(),
  name: z.string().nullable(),
  title: z.string(),
  cwd: z.string(),
  project: z.string().describe('The project root that the session belongs to.'),
  status: SessionStatus,
  pid: z.number().nullable().describe('The live Cline process.'),
  nativeSessionId: z.string().nullable(),
  parentId: z.string().nullable().describe('The session that spawned this sub-agent.'),
  usage: Usage.nullable(),
  updatedAt: z.string(),
  model: z.string().nullable(),
  permissionMode: z.enum(PERMISSION_MODES),
  effort: z.enum(EFFORT_CHOICES).nullable().describe("Null: as the config has it. `default`: the provider's."),
  context: ContextUse.nullable(),
  worktree: z.string().nullable().describe("The session's own checkout."),
  forkOf: z.string().nullable().describe('The session that this one was copied from.'),
  scripted: z.boolean().describe('Only scripts have used it: it was never a conversation with a person.'),
  jobs: z.number().describe('How many are running.'),
  imported: z.boolean(),
  freshOnly: z.string().nullable().describe('Why the session cannot be resumed; null when it can.'),
})
export type Session = z.infer<typeof Session>

/** What a session remembers from the flags that it was started or last resumed with. */
export const SessionOptions = z.object({
  model: z.string().min(1).max(500).optional(),
  permissionMode: z.enum(PERMISSION_MODES).optional(),
  systemPrompt: z.string().optional(),
  clineVersion: z.string().optional(),
  includeSkills: z.array(z.string()).optional(),
  excludeSkills: z.array(z.string()).optional(),
  includeMcpServers: z.array(z.string()).optional(),
  excludeMcpServers: z.array(z.string()).optional(),
  maxRequests: z.number().int().positive().optional(),
  effort: z.enum(EFFORT_CHOICES).optional().describe("`default` is the provider's, whatever the config says."),
  addDirs: z.array(z.string().min(1)).optional().describe('Absolute folders that count as part of the workspace.'),
})
export type SessionOptions = z.infer<typeof SessionOptions>

export const TurnStatus = z.enum(['completed', 'failed', 'cancelled', 'interrupted'])
export type TurnStatus = z.infer<typeof TurnStatus>

export const TurnResult = z.object({
  sessionId: z.string().nullable(),
  status: TurnStatus,
  text: z.string(),
  usage: Usage.nullable(),
  error: Problem.nullable(),
})
export type TurnResult = z.infer<typeof TurnResult>

export const Upload = z.object({ name: z.string().min(1).max(500), data: z.string().describe('Base64.') })
export type Upload = z.infer<typeof Upload>

export const TrustItem = z.object({
  file: z.string().describe('Relative to the project root.'),
  reason: z.string().describe('What it would run, redirect or allow.'),
  changed: z.boolean().optional().describe('An earlier version of it was agreed to.'),
  agreed: z.boolean().describe('False when it is new, or has changed since the user agreed.'),
})
export type TrustItem = z.infer<typeof TrustItem>

export const Trust = z.object({
  trusted: z.boolean(),
  items: z.array(TrustItem),
  digest: z.string().describe('Names exactly this list and its contents; agreeing sends it back.'),
})
export type Trust = z.infer<typeof Trust>

export const Project = z.object({
  root: z.string(),
  provider: z.string().nullable(),
  configured: z.boolean().describe('False until a provider or a sign-in method has been chosen.'),
  model: z.string().nullable(),
  effort: z.enum(EFFORTS).nullable(),
  permissionMode: z.enum(PERMISSION_MODES),
  trust: Trust,
  git: z.boolean().describe('Whether a session can have a worktree.'),
})
export type Project = z.infer<typeof Project>

export const Job = z.object({
  id: z.string(),
  command: z.string(),
  status: z.enum(['running', 'exited', 'killed']),
  exitCode: z.number().nullable(),
})
export type Job = z.infer<typeof Job>

export const Model = z.object({
  id: z.string(),
  name: z.string(),
  window: z.number().nullable().describe('The context window, in tokens.'),
})
export type Model = z.infer<typeof Model>

export const PromptCommand = z
  .object({ name: z.string(), description: z.string(), kind: z.enum(['workflow', 'skill', 'prompt']) })
  .describe('A prompt that starts with `/name` is expanded by the host.')
export type PromptCommand = z.infer<typeof PromptCommand>

export const ConfigImport = z.object({
  brought: z.array(z.object({ kind: z.string(), name: z.string(), from: z.string(), to: z.string() })),
  left: z.array(z.object({ name: z.string(), from: z.string(), reason: z.string() })),
  variables: z.array(z.string()).describe('To be exported: each stands for a credential that was not copied.'),
})
export type ConfigImport = z.infer<typeof ConfigImport>

export const McpServerInfo = z.object({
  name: z.string(),
  type: z.enum(['stdio', 'http', 'sse']),
  target: z.string().describe('The program or the address, with no variable filled in.'),
  signedIn: z.boolean().nullable().describe('Null for a server that takes no sign-in.'),
})
export type McpServerInfo = z.infer<typeof McpServerInfo>
