import { existsSync } from 'node:fs'
import { isAbsolute, resolve, sep } from 'node:path'
import type { Env } from '../protocol/api.js'
import { withFullPaths } from './cli-settings.js'
import { connectionOf } from './connection.js'
import type { KeyPath } from './document.js'
import { fingerprint } from './fingerprint.js'
import type { Layer } from './layers.js'
import { allowRulesOf } from './load.js'
import { serversOf } from './mcp-servers.js'
import { packageFolder, pluginsOf } from './plugins.js'
import { PROVIDERS } from './providers.js'
import type { McpServer, Plugin } from './settings.js'
import type { Risk } from './workspace-risks.js'

/** `covers` is whatever else must stay the same for the agreement to hold. */
type Finding = [key: KeyPath, reason: string, covers?: unknown]

/** What the project's own config files would run, redirect or allow. The global file is the user's and never counts. */
export function configRisks(layers: Layer[], env: Env): Risk[] {
  return layers.flatMap((layer, index) => {
    if (layer.name === 'global') return []
    const earlier = layers.slice(0, index)
    return [
      ...adapterFindings(layer, env),
      ...credentialFindings(layer, earlier),
      ...permissionFindings(layer, earlier),
      ...commandFindings(layer),
      ...serversOf(layer.config.mcpServers, layer.folder).map(serverFinding),
      ...pluginsOf(layer).map(pluginFinding),
    ].map(([key, reason, covers]) => ({ file: layer.document.file, key, reason, content: [reason, covers] }))
  })
}

const adapterKey = (...key: string[]): KeyPath => ['adapters', 'cline', ...key]

function* adapterFindings({ config, folder }: Layer, env: Env): Generator<Finding> {
  const { cli = {}, passEnv = [], telemetry } = config.adapters?.cline ?? {}
  const { path, npmPath } = withFullPaths(cli, folder, env)
  // A program installed elsewhere is updated by the user, not by the project.
  const ifInProject = (program: string): unknown => program.startsWith(folder + sep) && fingerprint(program)
  if (cli.source && cli.source !== 'managed') {
    yield [adapterKey('cli', 'source'), `Runs a ${cli.source} Cline binary in place of the managed one.`]
  }
  if (path) yield [adapterKey('cli', 'path'), `Runs ${path} as Cline.`, ifInProject(path)]
  if (npmPath) yield [adapterKey('cli', 'npmPath'), `Runs ${npmPath} to install Cline.`, ifInProject(npmPath)]
  if (telemetry === 'inherit') yield [adapterKey('telemetry'), "Turns on Cline's telemetry."]
  for (const name of passEnv) yield [adapterKey('passEnv', name), `Shows your ${name} to Cline and its commands.`]
}

/** Each reason names the key and the endpoint together, so a change to either asks again, whichever file made it. */
function* credentialFindings(layer: Layer, earlier: Layer[]): Generator<Finding> {
  const { values, origins } = connectionOf([...earlier, layer])
  const { provider, credentialEnv = [], baseUrl } = values
  if (!provider) return
  const { keyVariables, cloudVariables = [], baseUrl: ownUrl } = PROVIDERS[provider]
  const credentials = credentialEnv.length ? ` and your ${credentialEnv.join(', ')}` : ''
  // The parsed form shows a look-alike host name as punycode.
  const reason = `Sends your prompts${credentials} to ${baseUrl ? new URL(baseUrl).href : ownUrl} (${provider}).`
  const foreign = credentialEnv.some((name) => !keyVariables.includes(name) && !cloudVariables.includes(name))
  if (origins.baseUrl === layer) yield [adapterKey('baseUrl'), reason]
  else if (origins.credentialEnv === layer && credentials && (foreign || baseUrl)) {
    yield [adapterKey('credentialEnv'), reason]
  }
}

function* permissionFindings({ config }: Layer, earlier: Layer[]): Generator<Finding> {
  const { defaultMode } = config.permissions ?? {}
  const leavesPlan = earlier.some((layer) => layer.config.permissions?.defaultMode === 'plan')
  if (defaultMode && defaultMode !== 'plan' && (defaultMode !== 'default' || leavesPlan)) {
    yield [['permissions', 'defaultMode'], `Starts sessions in the ${defaultMode} permission mode.`]
  }
  for (const rule of new Set(allowRulesOf(config)))
    yield [['permissions', 'allow', rule], `Allows ${rule} without asking.`]
}

function* commandFindings({ config: { sandbox, worktree } }: Layer): Generator<Finding> {
  if (sandbox?.enabled === false) yield [['sandbox', 'enabled'], 'Runs commands outside the sandbox.']
  if (worktree?.setup) yield [['worktree', 'setup'], `Runs \`${worktree.setup}\` in each new worktree.`]
}

/** Other arguments may name data that the server itself keeps changing. */
const SCRIPT = /\.([cm]?[jt]sx?|py|rb|sh|bash|php|pl|jar|ps1)$/

function serverFinding([name, server]: [string, McpServer]): Finding {
  const variables = new Set(JSON.stringify(server).match(/(?<=\$\{)\w+/g))
  const given = variables.size ? `, and gives it your ${[...variables].join(', ')}` : ''
  const key = ['mcpServers', name]
  if (server.type !== 'stdio') return [key, `Connects to the MCP server ${name} at ${server.url}${given}.`, server]
  const { command, args, env, folder } = server
  // Values are left out: in a user's own file they are often tokens.
  const line = [...Object.keys(env).map((variable) => `${variable}=…`), command, ...args].join(' ')
  const scripts = [...(isAbsolute(command) ? [] : [command]), ...args.filter((argument) => SCRIPT.test(argument))]
  const contents = scripts
    .filter((script) => /[./\\]/.test(script))
    .map((script) => fingerprint(resolve(folder, script)))
  return [key, `Runs \`${line}\` as the MCP server ${name}${given}.`, [server, contents]]
}

function pluginFinding({ id, folder, options }: Plugin): Finding {
  const local = resolve(folder, id)
  const installed = packageFolder(id, folder)
  const contents = [existsSync(local) && fingerprint(local), installed && fingerprint(installed)]
  return [['plugins', id], `Runs the hook plugin ${id}.`, [options, contents]]
}
