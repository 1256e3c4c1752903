import { configSources } from '../../config/load.js'
import type { Settings } from '../../config/settings.js'
import { requireTrust, trustOf } from '../../config/trust.js'
import type { Env } from '../../protocol/api.js'
import { type Finding, ok, warning } from '../finding.js'

export function checkNode(version: string): Finding {
  const detail = `${version} on ${process.platform}-${process.arch}`
  const supported = version.localeCompare('20.19.0', 'en', { numeric: true }) >= 0
  return supported ? ok(detail) : { status: 'failed', detail, hint: 'Install Node 20.19 or later.' }
}

export function checkConfig(cwd: string, env: Env): Finding {
  const files = configSources(cwd, env).filter((source) => source.exists)
  return ok(files.map(({ layer, file }) => `${layer}: ${file}`).join('\n') || 'No file; the defaults apply.')
}

export function checkTrust(cwd: string, env: Env): Finding {
  requireTrust(cwd, env)
  const asked = trustOf(cwd, env).items.length > 0
  return ok(asked ? 'You have agreed to all that this project asks for.' : 'This project asks for nothing.')
}

/** Names only: no value is ever shown. */
export function checkCredentials({ provider, credentialEnv, authMethod }: Settings, env: Env): Finding {
  const missing = credentialEnv.filter((name) => !env[name]?.trim())
  if (missing.length) {
    const hint = 'Export it in this shell, or change adapters.cline.credentialEnv.'
    return { status: 'failed', detail: `Not set: ${missing.join(', ')}.`, hint }
  }
  if (credentialEnv.length) return ok(`Set for ${provider}: ${credentialEnv.join(', ')}.`)
  if (provider || authMethod) return ok(`No key variable is selected for ${provider ?? authMethod}.`)
  return warning('No provider or sign-in is chosen.', 'Run `oneworks init`.')
}
