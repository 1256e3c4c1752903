import { closest } from 'fastest-levenshtein'
import * as z from 'zod'
import { toProblem } from '../protocol/errors.js'
import { PERMISSION_MODES } from '../protocol/modes.js'
import { EXACT_VERSION } from './exact-version.js'
import { PROVIDERS, type ProviderName } from './providers.js'
import { parseRule } from './rules.js'
import { SIGN_IN_METHODS } from './settings.js'

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** In YAML, a key whose entries are all commented out is null. It counts as omitted. */
function withoutEmptyKeys(value: unknown): unknown {
  return isMapping(value) ? Object.fromEntries(Object.entries(value).filter(([, entry]) => entry !== null)) : value
}

export function nearestKey(key: string, keys: string[]): string {
  return closest(key.slice(0, 100), keys)
}

/** A mapping of ours: an unknown key is an error. */
function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const error: z.core.$ZodErrorMap = (issue) =>
    issue.code === 'unrecognized_keys'
      ? `unknown key. The nearest valid key is "${nearestKey(issue.keys[0] ?? '', Object.keys(shape))}".`
      : undefined
  return z.preprocess(withoutEmptyKeys, z.strictObject(shape, { error }).partial())
}

/** A mapping shared with One Works: unknown keys are theirs, and are dropped. */
function shared<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.preprocess(withoutEmptyKeys, z.object(shape).partial())
}

const PLAIN_VERSION = 'must be a plain version, such as 3.0.76.'
const version = z.string(PLAIN_VERSION).regex(EXACT_VERSION, PLAIN_VERSION)

const text = z.string().min(1, 'must not be empty.')
const variables = z.array(z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable, not its value.'))
// A timer cannot wait longer than 2^31 ms.
const seconds = z.number().positive().max(2_000_000)
const count = z.int().positive()
/** YAML reads `8080` and `true` as a number and a boolean; a process takes them as text. */
const word = z.union([z.string(), z.int(), z.boolean()], 'must be text; put it in quotes.').transform(String)
const enabled = z.boolean().describe('False leaves this entry out.')

const rules = z.array(
  z.string().superRefine((rule, context) => {
    try {
      parseRule(rule)
    } catch (error) {
      context.addIssue(toProblem(error).message)
    }
  }),
)

export const BaseUrl = z.string().superRefine((value, context) => {
  const url = /^https?:\/\/\S+$/i.test(value) && URL.canParse(value) ? new URL(value) : undefined
  if (!url) context.addIssue('must be an http:// or https:// address.')
  else if (url.username || url.password) context.addIssue('must not hold a user or password. Use credentialEnv.')
})

export const Cli = section({
  source: z.enum(['managed', 'system', 'path']).describe('Where the Cline binary comes from.'),
  version: version.describe('The managed version.'),
  path: text.describe('A Cline binary, relative to this file. Implies `source: path`.'),
  autoInstall: z.boolean().describe('Install the managed Cline on first use.'),
  prepareOnInstall: z.boolean().describe('Accepted for One Works files; it has no effect.'),
  npmPath: text.describe('The npm that installs the managed Cline.'),
})

const Adapter = section({
  cli: Cli,
  provider: z
    .enum(Object.keys(PROVIDERS) as ProviderName[])
    .describe('Also replaces the credentialEnv, baseUrl, model and authMethod of earlier files.'),
  credentialEnv: variables.describe("The names of the variables that hold the provider's credentials."),
  baseUrl: BaseUrl.describe("Replaces the provider's own endpoint."),
  model: text.max(500).describe("A model id of the provider's. Omitted: Cline's default."),
  authMethod: z.enum([...SIGN_IN_METHODS, 'none']).describe('How to sign in without an API key.'),
  authTimeoutMs: z.int().min(60_000).max(2_000_000_000).describe('Ends a sign-in that takes longer.'),
  inheritNativeAuth: z.literal(false, 'is not supported: no other Cline store is read. Run `oneworks auth login`.'),
  telemetry: z.enum(['off', 'inherit']).describe("`inherit` leaves Cline's own telemetry on."),
  passEnv: variables.describe('Variables to pass to Cline although they look like credentials.'),
})

const McpServer = section({
  type: z.enum(['stdio', 'http']),
  command: text.describe('The program of a stdio server.'),
  args: z.array(word),
  env: z.record(z.string(), word),
  url: text.describe('The address of an http server.'),
  headers: z.record(z.string(), word),
  enabled,
}).superRefine((server, context) => {
  const overHttp = server.type ? server.type === 'http' : server.url !== undefined
  const [needed, foreign] = overHttp ? ['url', ['command', 'args', 'env']] : ['command', ['url', 'headers']]
  if (!(needed in server)) context.addIssue(`needs "${needed}".`)
  for (const key of foreign.filter((name) => name in server)) {
    context.addIssue({ code: 'custom', path: [key], message: `does not go with "${needed}".` })
  }
})

const Plugin = section({
  id: text.describe('A path, relative to this file, or a package with a /hooks entry.'),
  options: z.unknown().describe('Handed to the plugin.'),
  enabled,
}).refine((plugin) => plugin.id !== undefined, 'needs "id".')

const SECTIONS = {
  adapters: shared({ cline: Adapter }),
  permissions: section({
    defaultMode: z.enum(PERMISSION_MODES).describe('What runs without asking.'),
    allow: rules.describe('Approved without asking.'),
    ask: rules.describe('Asked about, even if an allow rule matches.'),
    deny: rules.describe('Refused in every mode.'),
  }),
  mcpServers: z.record(text, McpServer),
  plugins: z.array(Plugin),
  nativeHistoryImport: section({ maxFileSizeBytes: count.describe('The largest history file that is read.') }),
  sessions: section({
    maxRequests: count.describe('Model requests in one turn.'),
    maxLive: count.describe('Live Cline processes; further turns wait.'),
    idleSeconds: seconds.describe('An idle Cline process closes after this long.'),
    silenceSeconds: seconds.describe('A turn in which Cline says nothing for this long is ended.'),
    spare: z.boolean().describe('Keep a Cline process ready for the next session.'),
  }),
}

export const SECTION_NAMES: string[] = Object.keys(SECTIONS)

/** One config file. Rules that span files are in connection.ts. */
export const Config = shared(SECTIONS)
export type Config = z.infer<typeof Config>
export type AdapterConfig = z.infer<typeof Adapter>
export type CliConfig = z.infer<typeof Cli>

const KINDS: Record<string, string> = {
  array: 'a list, such as [a, b]',
  object: 'a mapping of keys to values',
  record: 'a mapping of keys to values',
  string: 'text; put it in quotes',
  boolean: 'true or false',
  number: 'a number',
  int: 'a whole number',
}

/** Words for zod's own findings. None repeats the value, which may be a key pasted by mistake. */
export const explain: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === 'invalid_type') return `must be ${KINDS[issue.expected] ?? issue.expected}.`
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.join(', ')}.`
  if (issue.code === 'too_small') return `must be ${issue.inclusive ? 'at least' : 'above'} ${issue.minimum}.`
  if (issue.code !== 'too_big') return undefined
  return `must be at most ${issue.maximum}${issue.origin === 'string' ? ' characters' : ''}.`
}
