import { readFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { digest as digestOf } from '../platform/digest.js'
import { ifExists, remove, writeAtomically } from '../platform/files.js'
import { layoutOf, oneworksHome } from '../platform/paths.js'
import { projectRoot, realFolder } from '../platform/project.js'
import type { Env } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import type { Trust } from '../protocol/values.js'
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

export function forgetTrust(cwd: string, env: Env): void {
  remove(recordFile(cwd, env))
}

function review(cwd: string, env: Env, options: TrustOptions = {}): { trust: Trust; risks: Risk[] } {
  const layers = readLayers(cwd, env)
  const { cli, project } = mergeLayers(layers, cwd, env)
  const managed = !options.anyBinary && (options.clineVersion !== undefined || cli.source === 'managed')
  const binary = managed ? { version: options.clineVersion ?? cli.version } : undefined
  const risks = [...workspaceRisks(realFolder(cwd), binary), ...configRisks(layers, env)]
  const agreed = readAgreements(cwd, env)
  const lines = risks.map(lineOf)
  const items = risks.map(({ file, reason }, index) => ({
    file: oneLine(relative(project, file)),
    reason: oneLine(reason),
    agreed: agreed.has(lines[index] ?? ''),
  }))
  return { risks, trust: { trusted: items.every((item) => item.agreed), items, digest: digestOf(lines) } }
}

/** A line break in a name or a command must not pass for another item, or push one off the screen. */
function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ')
}

export function slotOf({ file, key }: Risk): string {
  return digestOf([file, key])
}

/** The record has a line an item, so removing one item leaves the others agreed. It holds only hashes. */
export function lineOf(risk: Risk): string {
  return `${slotOf(risk)} ${digestOf(risk.content)}`
}

function recordFile(cwd: string, env: Env): string {
  return join(layoutOf(oneworksHome(env)).trust, digestOf(projectRoot(cwd)))
}

export function readAgreements(cwd: string, env: Env): Set<string> {
  return new Set(ifExists(() => readFileSync(recordFile(cwd, env), 'utf8').split('\n')))
}

/** Earlier contents of these items, and the `withdrawn` items, are no longer agreed. */
export function recordAgreement(cwd: string, env: Env, risks: Risk[], withdrawn: Risk[] = []): void {
  const replaced = new Set([...risks, ...withdrawn].map(slotOf))
  const kept = [...readAgreements(cwd, env)].filter((line) => line && !replaced.has(line.split(' ')[0] ?? ''))
  writeAtomically(recordFile(cwd, env), [...kept, ...risks.map(lineOf)].join('\n'))
}
