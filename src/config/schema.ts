import * as z from 'zod'
import { toProblem } from '../protocol/errors.js'
import { EFFORTS, PERMISSION_MODES } from '../protocol/modes.js'
import { EXACT_VERSION } from './exact-version.js'
import { enabled, seconds, section, shared, text } from './fields.js'
import { McpEntries } from './mcp-servers.js'
import { PROVIDERS, type ProviderName } from './providers.js'
import { parseRule } from './rules.js'
import { SIGN_IN_METHODS } from './settings.js'

const PLAIN_VERSION = 'must be a plain version, such as 3.0.76.'
const version = z.string(PLAIN_VERSION).regex(EXACT_VERSION, PLAIN_VERSION)

const variables = z.array(z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable, not its value.'))
const count = z.int().positive()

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

export const Cli = section(
  {
    source: z.enum(['managed', 'system', 'path']).describe('Where the Cline binary comes from.'),
    version: version.describe('The managed version.'),
    path: text.describe('A Cline binary, relative to this file. Implies `source: path`.'),
    autoInstall: z.boolean().describe('Install the managed Cline on first use.'),
    prepareOnInstall: z.boolean().describe('Accepted for One Works files; it has no effect.'),
    npmPath: text.describe('The npm that installs the managed Cline.'),
  },
  ['package'],
)

const Adapter = section(
  {
    cli: Cli,
    provider: z
      .enum(Object.keys(PROVIDERS) as ProviderName[])
      .describe('Also replaces the credentialEnv, baseUrl, model and authMethod of earlier files.'),
    credentialEnv: variables.describe("The names of the variables that hold the provider's credentials."),
    baseUrl: BaseUrl.describe("Replaces the provider's own endpoint."),
    model: text.max(500).describe("A model id of the provider's. Omitted: Cline's default."),
    effort: z.enum(EFFORTS).describe("How hard the model reasons. Omitted: the provider's default."),
    contextWindow: z.int().min(1000).describe("In tokens. Omitted: the model's own."),
    authMethod: z.enum([...SIGN_IN_METHODS, 'none']).describe('How to sign in without an API key.'),
    authTimeoutMs: z.int().min(60_000).max(2_000_000_000).describe('Ends a sign-in that takes longer.'),
    inheritNativeAuth: z.literal(false, 'is not supported: no other Cline store is read. Run `oneworks auth login`.'),
    telemetry: z.enum(['off', 'inherit']).describe("`inherit` leaves Cline's own telemetry on."),
    passEnv: variables.describe('Variables to pass to Cline although they look like credentials.'),
  },
  ['packageId', 'defaultModel', 'includeModels', 'excludeModels', 'defaultAccount', 'accounts', 'accountTombstones'],
)

const Plugin = section(
  {
    id: text.describe('A path, relative to this file, or a package with a /hooks entry.'),
    options: z.unknown().describe('Handed to the plugin.'),
    enabled,
    scope: z.string().describe('Marks a One Works plugin, which may have no hooks.'),
  },
  ['watch', 'version', 'children'],
).refine((plugin) => plugin.id !== undefined, 'needs "id".')

const SECTIONS = {
  adapters: shared({ cline: Adapter }),
  permissions: section({
    defaultMode: z.enum(PERMISSION_MODES).describe('What runs without asking.'),
    allow: rules.describe('Approved without asking.'),
    ask: rules.describe('Asked about, even if an allow rule matches.'),
    deny: rules.describe('Refused in every mode.'),
  }),
  mcpServers: McpEntries,
  plugins: z.array(Plugin),
  nativeHistoryImport: section({ maxFileSizeBytes: count.describe('The largest history file that is read.') }, [
    'autoImport',
    'adapters',
  ]),
  sandbox: section({ enabled: z.boolean().describe('False runs commands unconfined, so each one asks.') }),
  worktree: section({ setup: text.describe('A shell line that prepares each new worktree.') }),
  sessions: section({
    maxRequests: count.describe('Model requests in one turn.'),
    maxLive: count.describe('Live Cline processes; further turns wait.'),
    idleSeconds: seconds.describe('An idle Cline process closes after this long.'),
    silenceSeconds: seconds.describe('A turn in which Cline says nothing for this long is ended.'),
    commandWaitSeconds: seconds.describe('A command that runs longer becomes a background job.'),
    spare: z.boolean().describe('Keep a Cline process ready for the next session.'),
  }),
}

export const SECTION_NAMES: string[] = Object.keys(SECTIONS)

/** One config file. Rules that span files are in connection.ts. */
export const Config = shared(SECTIONS)
export type Config = z.infer<typeof Config>
export type AdapterConfig = z.infer<typeof Adapter>
export type CliConfig = z.infer<typeof Cli>
