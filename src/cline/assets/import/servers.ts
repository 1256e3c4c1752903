import { basename, resolve, sep } from 'node:path'
import { valueAt } from '../../../config/document.js'
import { explain, isMapping } from '../../../config/fields.js'
import { approvedTools, inOurWords, MCP_KEYS, McpEntry, toolRule } from '../../../config/mcp-servers.js'
import { shellLine } from '../../../config/shell-words.js'
import { MCP_SETTINGS } from './cline-folders.js'
import { variableName, withoutVariableNames } from './credentials.js'
import { addRules } from './permission-lists.js'
import { ALREADY_THERE, type ImportPlan } from './plan.js'

/** Cline allows no longer, and takes a larger number, which other programs mean as milliseconds, for this. */
const LONGEST_CALL_SECONDS = 3600

export function addServers(plan: ImportPlan, from: string, entries: Record<string, unknown>): void {
  for (const [name, written] of Object.entries(entries)) {
    const leave = (reason: string, part = ''): void => void plan.left.push({ name: name + part, from, reason })
    const flat = inOurWords(written)
    if (!name || !isMapping(flat)) {
      leave('It is not a server entry.')
      continue
    }
    const { disabledTools, excludeTools, serverUrl, httpUrl, ...given } = flat
    given.url ??= serverUrl ?? httpUrl
    const { data, error } = McpEntry.safeParse(tidied(given, from), { error: explain })
    if (error) {
      leave(`Its entry is wrong: ${error.issues[0]?.path.join('.') || 'it'} ${error.issues[0]?.message}`)
      continue
    }
    const entry = translated(plan, name, data, from)
    const path = ['mcpServers', name]
    const twin = plan.steps.find((step) => step.kind === 'server' && step.name === name)
    const present = twin && 'change' in twin ? valueAt(twin.change, ['value']) : valueAt(plan.config.value, path)
    if (present != null) {
      const isSame = withoutVariableNames(JSON.stringify(present)) === withoutVariableNames(JSON.stringify(entry))
      leave(isSame ? ALREADY_THERE : `A different server of that name is in ${twin?.from ?? plan.config.file}.`)
      continue
    }
    const detail = entry.url ?? shellLine([entry.command ?? '', ...(entry.args ?? [])])
    const variables = plan.credentials.variablesIn(JSON.stringify(entry))
    plan.steps.push({
      kind: 'server',
      name,
      from,
      to: plan.config.file,
      detail,
      variables,
      change: { path, value: entry },
    })
    addRules(plan, from, 'allow', approvedTools({ [name]: data }))
    const refused = [disabledTools, excludeTools].flat().filter((tool) => typeof tool === 'string')
    addRules(
      plan,
      from,
      'deny',
      refused.map((tool) => toolRule(name, tool)),
    )
    for (const key of Object.keys(given).filter((each) => !MCP_KEYS.includes(each))) {
      leave(
        /oauth/i.test(key) ? 'A sign-in is never copied. Sign in again.' : 'It has no counterpart here.',
        `: ${key}`,
      )
    }
  }
}

/** The keys that we know, read as their own programs read them. */
function tidied(given: Record<string, unknown>, from: string): Record<string, unknown> {
  const { command, url, type, timeoutSeconds } = given
  const isLocal = type ? type === 'stdio' : Boolean(command)
  const foreign = isLocal ? ['url', 'headers'] : ['command', 'args', 'env', 'cwd']
  const entry = Object.fromEntries(
    Object.entries(given).filter(([key]) => MCP_KEYS.includes(key) && !foreign.includes(key)),
  )
  const seconds = Number(timeoutSeconds)
  entry.timeoutSeconds = seconds > 0 ? Math.min(seconds, LONGEST_CALL_SECONDS) : null
  if (isMapping(entry.env)) {
    entry.env = Object.fromEntries(
      Object.entries(entry.env).flatMap(([key, value]) =>
        value === null ? [] : [[key, typeof value === 'number' ? String(value) : value]],
      ),
    )
  }
  if (isLocal || type || typeof url !== 'string') return entry
  // To Cline, an address with no type is an SSE server. To the others it is Streamable HTTP.
  const isSse = basename(from) === MCP_SETTINGS ? !/\/mcp\/?(\?|$)/.test(url) : /\/sse\/?(\?|$)/.test(url)
  return { ...entry, type: isSse ? 'sse' : 'http' }
}

/** The entry as our config is to hold it: with our variables, and with no credential. */
function translated(plan: ImportPlan, name: string, entry: McpEntry, from: string): McpEntry {
  const { credentials, layer, project } = plan
  const isProjects = from.startsWith(project + sep) && basename(from) !== MCP_SETTINGS
  // A server runs in the folder of its config file. For the global one, that is not where its author meant `.` to be.
  const workspace = layer !== 'global' || isProjects ? '.' : `\${PWD}`
  const ours = (text: string): string =>
    text
      .replace(/\$\{env: *(\w+) *\}/g, (_, variable: string) => `\${${variable}}`)
      .replace(/\$\{input:([^}]+)\}/g, (_, id: string) => `\${${variableName(id)}}`)
      .replaceAll(`\${userHome}`, `\${HOME}`)
      .replace(/\$\{(workspaceFolder|workspaceRoot|CLAUDE_PROJECT_DIR)\}|^\.(?=\/|$)/g, () =>
        entry.cwd ? '.' : workspace,
      )
  const settings = (values: Record<string, string> = {}): Record<string, string> | undefined => {
    const pairs = Object.entries(values).map(([key, value]) => [key, credentials.inSetting(name, key, ours(value))])
    return pairs.length ? Object.fromEntries(pairs) : undefined
  }
  const args = entry.args?.map((argument, index, all) => {
    const flag = /^--?[\w-]+$/.exec(all[index - 1] ?? '')?.[0]
    const isValue = flag && !/^-|^[\w-]+(=|: )./.test(argument)
    return isValue ? credentials.inSetting(name, flag, ours(argument)) : credentials.inCommand(name, ours(argument))
  })
  const cwd = entry.cwd ? ours(entry.cwd) : entry.command && isProjects && layer === 'global' ? '.' : undefined
  const isOff = entry.disabled || entry.enabled === false
  const result: McpEntry = {
    type: entry.url ? (entry.type === 'sse' ? 'sse' : 'http') : undefined,
    command: entry.command && credentials.inCommand(name, ours(entry.command)),
    args: args?.length ? args : undefined,
    env: settings(entry.env),
    cwd: cwd && layer === 'global' ? resolve(project, cwd) : cwd,
    url: entry.url && credentials.inCommand(name, ours(entry.url)),
    headers: settings(entry.headers),
    timeoutSeconds: entry.timeoutSeconds,
    enabled: isOff ? false : undefined,
    autoApprove: isOff && entry.autoApprove?.length ? entry.autoApprove : undefined,
  }
  return JSON.parse(JSON.stringify(result))
}
