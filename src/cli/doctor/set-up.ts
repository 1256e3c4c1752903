import { loginTokens, planImport, routeFor, withoutCode } from '../../cline/index.js'
import { readLayer } from '../../config/layers.js'
import { configSources, ignoredKeys } from '../../config/load.js'
import { idlePlugins } from '../../config/plugins.js'
import type { Settings } from '../../config/settings.js'
import { requireTrust, trustOf } from '../../config/trust.js'
import { layoutOf, oneworksHome } from '../../platform/paths.js'
import type { Env } from '../../protocol/api.js'
import { type Finding, ok, warning } from '../finding.js'

export function checkNode(version: string): Finding {
  const detail = `${version} on ${process.platform}-${process.arch}`
  const supported = version.localeCompare('20.19.0', 'en', { numeric: true }) >= 0
  return supported ? ok(detail) : { status: 'failed', detail, hint: 'Install Node 20.19 or later.' }
}

export async function checkConfig(cwd: string, env: Env): Promise<Finding> {
  const files = configSources(cwd, env).filter((source) => source.exists)
  const detail = [
    files.map(({ layer, file }) => `${layer}: ${file}`).join('\n') || 'No file; the defaults apply.',
    ...files
      .map(readLayer)
      .flatMap(idlePlugins)
      .map((id) => `The One Works plugin ${id} does nothing here.`),
  ].join('\n')
  const extending = files.find((source) => ignoredKeys(source).includes('extend'))
  if (extending) {
    const hint = 'Bring its servers and permission rules with `oneworks config import <that file>`.'
    return warning(`${detail}\nThe file that ${extending.file} extends is not read.`, hint)
  }
  const kinds = new Set(withoutCode(await planImport({ cwd, from: 'cline' }, env)).steps.map(({ kind }) => kind))
  const missing = ['rule', 'skill', 'workflow', 'agent', 'server'].filter((kind) => kinds.has(kind))
  if (!missing.length) return ok(detail)
  const hint = 'Run `oneworks config import cline`.'
  return warning(`${detail}\nCline has ${missing.map((kind) => `${kind}s`).join(', ')} that are not used here.`, hint)
}

export function checkTrust(cwd: string, env: Env): Finding {
  requireTrust(cwd, env)
  const asked = trustOf(cwd, env).items.length > 0
  return ok(asked ? 'You have agreed to all that this project asks for.' : 'This project asks for nothing.')
}

/** Names only: no value is ever shown. */
export function checkCredentials(settings: Settings, env: Env): Finding {
  const { provider, credentialEnv, authMethod } = settings
  if (routeFor(settings, env).via !== 'login') {
    return ok(
      credentialEnv.length ? `Set for ${provider}: ${credentialEnv.join(', ')}.` : `None is selected for ${provider}.`,
    )
  }
  if (loginTokens(layoutOf(oneworksHome(env))).length) return ok('A Cline login is stored.')
  if (provider || authMethod) return warning('Nobody is signed in.', 'Run `oneworks auth login`.')
  return warning('No provider or sign-in is chosen.', 'Run `oneworks init`.')
}
