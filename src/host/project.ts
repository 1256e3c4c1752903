import { readdir } from 'node:fs/promises'
import { basename, dirname, isAbsolute, join, sep } from 'node:path'
import {
  chosenMethod,
  importConfig,
  installedBinary,
  knownMethod,
  listCommands,
  listModels,
  routeFor,
} from '../cline/index.js'
import { chooseProvider } from '../config/choose-provider.js'
import { loadSettings } from '../config/load.js'
import { PROVIDERS } from '../config/providers.js'
import { grantTrust, requireTrust, trustOf } from '../config/trust.js'
import { checkSandbox } from '../exec/sandbox/index.js'
import { knownPrompts } from '../mcp/known-prompts.js'
import { isFolder } from '../platform/files.js'
import { userHome } from '../platform/paths.js'
import { nearestFolderWith, realFolder, repositoryRoot } from '../platform/project.js'
import type { HostApi, Output } from '../protocol/api.js'
import type { Project } from '../protocol/values.js'
import { assetPlace } from '../sessions/setup.js'
import { findFiles } from '../workspace/index.js'
import { type Context, resolveSession } from './context.js'

type Operation =
  | 'getProject'
  | 'trustProject'
  | 'warmUp'
  | 'listModels'
  | 'listCommands'
  | 'findFiles'
  | 'findFolders'
  | 'listProviders'
  | 'chooseProvider'
  | 'importConfig'
  | 'getPermissions'

export function projectOperations(context: Context): Pick<HostApi, Operation> {
  const { env, layout } = context
  return {
    getProject: async ({ cwd }) => describeProject(context, cwd),
    trustProject: async ({ cwd, digest }) => {
      grantTrust(cwd, env, digest)
      return describeProject(context, cwd)
    },
    warmUp: async ({ cwd, session, model }) => {
      const record = session ? resolveSession(context, { session, cwd }) : undefined
      if (record && context.sessions.find(record.id)?.cline) return {}
      const place = record ?? { cwd: realFolder(cwd), project: repositoryRoot(cwd), origin: 'live' as const }
      const options = { ...record?.options, model: model ?? record?.options.model }
      await context.spares.keep(() => context.setUp({ ...place, options }, env).process).catch(context.logFault)
      return {}
    },
    listModels: async ({ cwd }) => {
      const settings = loadSettings(cwd, env)
      // The key is about to go where the config says.
      requireTrust(cwd, env)
      const cline = {
        binary: installedBinary(settings.cli, { layout, env }),
        signIn: knownMethod(layout, 'login', settings),
      }
      return listModels(routeFor(settings, env), env, cline)
    },
    listCommands: async ({ cwd, session }) => {
      const record = session ? resolveSession(context, { session, cwd }) : undefined
      const [settings, options] = [loadSettings(cwd, env), record?.options ?? {}]
      const servers = { ...settings.mcpServers, ...context.editorServers.get(record?.id ?? '') }
      return [
        ...listCommands(assetPlace({ cwd: realFolder(cwd), options }, settings, env, layout)),
        ...knownPrompts(layout.mcpPrompts, servers, options),
      ]
    },
    findFiles: ({ cwd, text, limit = 50 }) => findFiles(cwd, text, limit, env),
    findFolders: ({ text }) => findFolders(text, userHome(env)),
    listProviders: async () =>
      Object.entries(PROVIDERS).map(([id, { baseUrl, keyVariables, keyOptional = false }]) => ({
        ...{ id, baseUrl, keyVariables, keyOptional },
        present: keyVariables.filter((name) => env[name]),
      })),
    chooseProvider: async ({ cwd, ...choice }) => {
      chooseProvider(cwd, env, choice)
      return describeProject(context, cwd)
    },
    importConfig: async (input) => importConfig(input, env),
    getPermissions: async (input) => {
      const { cwd, rules } = resolveSession(context, input)
      const { permissions, sandbox } = loadSettings(cwd, env)
      const state = sandbox.enabled
        ? await checkSandbox(layout, env)
        : { working: false, detail: 'The config turns it off.' }
      const [allow = [], ask = [], deny = []] = (['allow', 'ask', 'deny'] as const).map((list) => [
        ...permissions[list],
        ...rules[list],
      ])
      return {
        allow,
        ask,
        deny,
        sandbox: {
          working: state.working,
          detail: 'remedy' in state ? `${state.detail} ${state.remedy}` : state.detail,
        },
      }
    },
  }
}

function describeProject({ env, layout }: Context, cwd: string): Project {
  const { project, provider, authMethod, model, effort, permissions } = loadSettings(cwd, env)
  return {
    root: project,
    provider: provider ?? authMethod ?? null,
    configured: Boolean(provider ?? authMethod ?? chosenMethod(layout, 'login')),
    model: model ?? null,
    effort: effort ?? null,
    permissionMode: permissions.defaultMode,
    git: nearestFolderWith(cwd, ['.git']) !== undefined,
    trust: trustOf(cwd, env),
  }
}

/** Completions keep the spelling that was typed, `~` included. */
async function findFolders(text: string, home: string): Promise<Output<'findFolders'>> {
  const path = text.replace(/^~(?=$|[/\\])/, () => home)
  if (!isAbsolute(path) || path.includes('\0')) return { folder: null, completions: [] }
  const typed = text === '~' ? `~${sep}` : text
  const start = typed.endsWith(sep) ? '' : basename(typed)
  const parent = start ? dirname(path) : path
  const names = await readdir(parent).catch(() => [])
  const completions = names
    .filter((name) => name.toLowerCase().startsWith(start.toLowerCase()) && (start !== '' || !name.startsWith('.')))
    .sort()
    .slice(0, 500)
    .filter((name) => isFolder(join(parent, name)))
    .slice(0, 50)
    .map((name) => typed.slice(0, typed.length - start.length) + name)
  return { folder: isFolder(path) ? realFolder(path) : null, completions }
}
