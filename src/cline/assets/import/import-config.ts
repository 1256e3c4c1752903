import { existsSync } from 'node:fs'
import { basename, dirname, join, resolve, sep } from 'node:path'
import { editConfig, sourceOf } from '../../../config/edit.js'
import { readLayer } from '../../../config/layers.js'
import { configSources, loadSettings } from '../../../config/load.js'
import type { LayerName } from '../../../config/sources.js'
import { userHome } from '../../../platform/paths.js'
import { realFolder } from '../../../platform/project.js'
import type { Env } from '../../../protocol/api.js'
import { OneworksError } from '../../../protocol/errors.js'
import type { ConfigImport } from '../../../protocol/values.js'
import { addClineSetUp } from './cline-set-up.js'
import { Credentials } from './credentials.js'
import { type ImportPlan, isCode } from './plan.js'
import { addSettings } from './settings-file.js'

/** `from` is `cline`, or a file. */
export type ImportRequest = { cwd: string; from: string; source?: LayerName; dryRun?: boolean; withCode?: boolean }

/** It changes no source and replaces nothing of ours, so it can be repeated. */
export async function importConfig(request: ImportRequest, env: Env): Promise<ConfigImport> {
  const whole = await planImport(request, env)
  const plan = request.withCode ? whole : withoutCode(whole)
  if (!request.dryRun) await carryOut(plan)
  return reportOf(plan)
}

/** All that could be brought, hooks and plugins too. */
export async function planImport({ cwd, from, source }: ImportRequest, env: Env): Promise<ImportPlan> {
  const { project, cli, mcpServers, credentialEnv } = loadSettings(cwd, env)
  const path =
    from === 'cline'
      ? undefined
      : resolve(
          cwd,
          from.replace(/^~(?=\/)/, () => userHome(env)),
        )
  if (path && !existsSync(path)) {
    const hint = "Give `cline`, or the path of a .mcp.json, of Cline's MCP settings or of Claude Code's settings."
    throw new OneworksError('usage', `There is no file ${path}.`, hint)
  }
  const file = path && join(realFolder(dirname(path)), basename(path))
  const layer = source ?? layerFor(file, project, env)
  const target = sourceOf(configSources(cwd, env), layer)
  const credentials = new Credentials(env, [
    ...credentialEnv,
    ...(JSON.stringify(mcpServers).match(/(?<=\$\{)\w+/g) ?? []),
  ])
  const config = { file: target.file, value: readLayer(target).document.value }
  const plan: ImportPlan = { cwd, env, project, cli, layer, config, credentials, steps: [], left: [] }
  if (file) addSettings(plan, file)
  else await addClineSetUp(plan)
  return plan
}

/** What was the project's stays the project's, and what was personal stays personal. */
function layerFor(file: string | undefined, project: string, env: Env): LayerName {
  if (!file?.startsWith(project + sep) || project === realFolder(userHome(env))) return 'global'
  return basename(file).includes('.local.') ? 'user' : 'project'
}

export function withoutCode(plan: ImportPlan): ImportPlan {
  const reason = 'It is code that would run in every session, outside the sandbox. Agree to it with --with-code.'
  const code = plan.steps.filter(isCode).map(({ name, from }) => ({ name, from, reason }))
  return { ...plan, steps: plan.steps.filter((step) => !isCode(step)), left: [...plan.left, ...code] }
}

export async function carryOut({ cwd, env, layer, steps }: ImportPlan): Promise<void> {
  const changes = steps.flatMap((step) => ('change' in step ? [step.change] : []))
  if (changes.length) editConfig(cwd, env, layer, changes)
  for (const step of steps) if ('copy' in step) await step.copy()
}

export function reportOf({ steps, left }: ImportPlan): ConfigImport {
  return {
    brought: steps.map(({ kind, name, from, to }) => ({ kind, name, from, to })),
    left,
    variables: [...new Set(steps.flatMap((step) => step.variables ?? []))],
  }
}
