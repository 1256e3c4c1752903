import { relative } from 'node:path'
import { digest as digestOf } from '../platform/digest.js'
import { realFolder } from '../platform/project.js'
import type { Env } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import type { Trust } from '../protocol/values.js'
import { agreementsOf, fieldsOf, recordAgreement } from './agreements.js'
import { configRisks } from './config-risks.js'
import { readLayers } from './layers.js'
import { mergeLayers } from './load.js'
import { type Risk, workspaceRisks } from './workspace-risks.js'

export type TrustOptions = {
  /** The managed version that `-A` chose in place of the configured binary. */
  clineVersion?: string
  /** Include what any Cline binary would load, not only this one. */
  anyBinary?: boolean
}

export function trustOf(cwd: string, env: Env, options?: TrustOptions): Trust {
  return review(cwd, env, options).trust
}

/** Agrees to the list that `digest` names. */
export function grantTrust(cwd: string, env: Env, digest: string, options?: TrustOptions): void {
  const { trust, risks } = review(cwd, env, options)
  if (trust.digest !== digest) {
    const message = 'The project changed after its list was shown, so nothing was trusted.'
    throw new OneworksError('trust_required', message, 'Run `oneworks trust` to see the new list.')
  }
  if (!trust.trusted) recordAgreement(cwd, env, risks)
}

export function requireTrust(cwd: string, env: Env, options?: TrustOptions): void {
  const files = [...new Set(trustOf(cwd, env, options).items.flatMap((item) => (item.agreed ? [] : [item.file])))]
  if (!files.length) return
  const named = files.length > 10 ? `${files.slice(0, 10).join(', ')} and ${files.length - 10} more` : files.join(', ')
  throw new OneworksError(
    'trust_required',
    `This project can run code, redirect a key or loosen permissions, and you have not agreed to: ${named}.`,
    `Read those files, then run \`oneworks trust\` in ${cwd}.`,
  )
}

/** For a command that starts Cline far from the project: only a program that the project's config picks counts. */
export function requireTrustedBinary(cwd: string, env: Env): void {
  const agreed = agreementsOf(cwd, env)
  const programs = configRisks(readLayers(cwd, env), env).filter((risk) => risk.key[2] === 'cli')
  if (!programs.every(agreed.has)) requireTrust(cwd, env)
}

function review(cwd: string, env: Env, options: TrustOptions = {}): { trust: Trust; risks: Risk[] } {
  const layers = readLayers(cwd, env)
  const { cli, project } = mergeLayers(layers, cwd, env)
  const managed = !options.anyBinary && (options.clineVersion !== undefined || cli.source === 'managed')
  const binary = managed ? { version: options.clineVersion ?? cli.version } : undefined
  const risks = [...workspaceRisks(realFolder(cwd), binary), ...configRisks(layers, env)]
  const agreements = agreementsOf(cwd, env)
  const items = risks.map((risk) => {
    const agreed = agreements.has(risk)
    const changed = !agreed && agreements.knows(risk)
    return {
      file: oneLine(relative(project, risk.file)),
      reason: oneLine(risk.reason),
      agreed,
      ...(changed && { changed }),
    }
  })
  const digest = digestOf(risks.map((risk) => fieldsOf(risk)))
  return { risks, trust: { trusted: items.every((item) => item.agreed), items, digest } }
}

/** A line break in a name or a command must not pass for another item, or push one off the screen. */
function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ')
}
