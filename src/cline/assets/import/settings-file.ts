import { basename } from 'node:path'
import { invalidConfig, parseConfig, valueAt } from '../../../config/document.js'
import { isMapping } from '../../../config/fields.js'
import { type ParseError, parse, printParseErrorCode } from '../../../config/jsonc.js'
import { readSource } from '../../../config/sources.js'
import { realFolder } from '../../../platform/project.js'
import { OneworksError } from '../../../protocol/errors.js'
import { addPermissions, addRules } from './permission-lists.js'
import type { ImportPlan } from './plan.js'
import { addServers } from './servers.js'

const SECRET_FILES = /^(providers|secrets|globalState)\.json$/i
const REASONS: Record<string, string> = {
  hooks: "Claude Code's hooks do not run here. Write them as a hook plugin.",
  env: 'Export these variables in your shell.',
}

/** Another program's JSON, read as that program reads it: with comments and final commas, and a repeated key's last value. */
export function readSettings(file: string): Record<string, unknown> {
  if (SECRET_FILES.test(basename(realFolder(file)))) {
    const message = `${file} is where Cline keeps providers and keys, so it is never opened.`
    throw new OneworksError('usage', message, 'Choose a provider with `oneworks init`.')
  }
  const text = readSource({ file, exists: true })
  const errors: ParseError[] = []
  const options = { allowTrailingComma: true, allowEmptyContent: true }
  const value: unknown = /\.ya?ml$/i.test(file) ? parseConfig(file, text).value : (parse(text, errors, options) ?? {})
  const [error] = errors
  if (!error && isMapping(value)) return value
  const line = text.slice(0, error?.offset ?? 0).split(/\r\n?|\n/).length
  const cause = error
    ? printParseErrorCode(error.error)
        .replace(/\B[A-Z]/g, ' $&')
        .toLowerCase()
    : 'no keys'
  throw invalidConfig(
    `${file}:${line}`,
    `it is not a JSON settings file: ${cause}.`,
    'Mend the file, then import it again.',
  )
}

/** The servers and permission rules in a `.mcp.json`, in Cline's MCP settings or in Claude Code's settings. */
export function addSettings(plan: ImportPlan, from: string): void {
  for (const [key, value] of Object.entries(readSettings(from))) {
    // VS Code says `servers`, and nests that under `mcp` in its own settings.
    const servers = key === 'mcp' ? valueAt(value, ['servers']) : /^(mcp_?)?servers$/i.test(key) && value
    if (isMapping(servers)) addServers(plan, from, servers)
    else if (isServer(value)) addServers(plan, from, { [key]: value })
    else if (key === 'permissions' && isMapping(value)) addPermissions(plan, from, value)
    else if (key === 'ignorePatterns' && Array.isArray(value))
      addRules(
        plan,
        from,
        'deny',
        value.map((glob) => `Read(${glob})`),
      )
    else if (key !== '$schema') {
      plan.left.push({
        name: key,
        from,
        reason: (Object.hasOwn(REASONS, key) && REASONS[key]) || 'It has no counterpart here.',
      })
    }
  }
}

/** The `.mcp.json` of a Claude Code plugin lists its servers at the top. Its `statusLine` is a `command`, and no server. */
function isServer(value: unknown): boolean {
  return isMapping(value) && typeof (value.command ?? value.url) === 'string' && value.type !== 'command'
}
