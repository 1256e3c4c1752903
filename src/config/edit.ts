import { realpathSync, statSync } from 'node:fs'
import { dirname, sep } from 'node:path'
import { writeAtomically } from '../platform/files.js'
import type { Env } from '../protocol/api.js'
import { agreementsOf, recordAgreement, slotOf } from './agreements.js'
import { configRisks } from './config-risks.js'
import { invalidConfig, type KeyPath, valueAt } from './document.js'
import { excludeUserConfig } from './git-exclude.js'
import { describeFault, type Fault, type Layer, readLayer, toLayer } from './layers.js'
import { faultsOf } from './load.js'
import { withConfigLock } from './lock.js'
import { type Change, rewrite } from './rewrite.js'
import { type ConfigSource, checkSize, configSources, type LayerName } from './sources.js'
import type { Risk } from './workspace-risks.js'

export type Edit = {
  file: string
  /** What the change now runs, redirects or allows. The user made it, so it is trusted. */
  trusted: string[]
  /** What was wrong before, and still is. */
  faults: Fault[]
}

/** Remembers a decision in the repository's `.oo.dev.config.*`. */
export function addProjectRules(cwd: string, env: Env, list: 'allow' | 'deny', rules: string[]): void {
  editConfig(cwd, env, 'user', [{ path: ['permissions', list], append: rules }])
}

/** A worktree may have two user files. Its own is meant for a key that it sets, since it would win over the other. */
export function sourceOf(sources: ConfigSource[], layer: LayerName, keys: KeyPath[] = []): ConfigSource {
  const [source, own] = sources.filter((candidate) => candidate.layer === layer)
  if (own && keys.some((key) => valueAt(readLayer(own).document.value, key) !== undefined)) return own
  if (source) return source
  throw invalidConfig('$ONEWORKS_HOME', 'it has no project config.', 'Change to a project, or use `--source global`.')
}

/** Writes the changes, unless they would add a fault to the config. Faults that were there do not stop them. */
export function editConfig(cwd: string, env: Env, layer: LayerName, changes: Change[]): Edit {
  const edit = withConfigLock(env, () => applyChanges(cwd, env, layer, changes))
  if (layer === 'user') excludeUserConfig(dirname(edit.file), env)
  return edit
}

function applyChanges(cwd: string, env: Env, layer: LayerName, changes: Change[]): Edit {
  const sources = configSources(cwd, env)
  const source = sourceOf(
    sources,
    layer,
    changes.flatMap((change) => ('append' in change ? [] : [change.path])),
  )
  const before = sources.map(readLayer)
  const old = before[sources.indexOf(source)] as Layer
  const text = rewrite(old.document, changes)
  checkSize(source.file, Buffer.byteLength(text))
  const edited = toLayer(source, text)
  const after = before.map((each) => (each === old ? edited : each))
  const written = changes.flatMap((change) => writtenKeys(change, old))
  const faults = refuseNewFaults(before, after, edited, written, env)

  // The new risks come from the text in hand, and are taken first: a script that changes meanwhile is then not agreed.
  const risksOf = (layers: Layer[]): Risk[] => configRisks(layers, env).filter((risk) => risk.file === source.file)
  const later = risksOf(after)
  const earlier = risksOf(before)
  const agreed = agreementsOf(cwd, env)
  const agreedSlots = new Set(earlier.map((risk) => slotOf(risk)))
  for (const risk of earlier) if (!agreed.has(risk)) agreedSlots.delete(slotOf(risk))
  const own = later.filter((risk) => agreedSlots.has(slotOf(risk)) || written.some((key) => startsWith(risk.key, key)))
  const remaining = new Set(later.map((risk) => slotOf(risk)))
  const removed = earlier.filter((risk) => !remaining.has(slotOf(risk)))

  write(source, text)
  if (own.length || removed.length) recordAgreement(cwd, env, own, removed)
  const trusted = own.filter((risk) => !agreed.has(risk)).map((risk) => risk.reason)
  return { file: source.file, trusted, faults }
}

/** The keys under which everything is the user's own words. A change inside a new key makes that whole key. */
function writtenKeys(change: Change, { document }: Layer): KeyPath[] {
  const { path } = change
  if ('append' in change) return change.append.map((entry) => [...path, entry])
  if (change.value === undefined) return []
  const firstNew = path.findIndex((_, depth) => valueAt(document.value, path.slice(0, depth + 1)) == null)
  return [firstNew < 0 ? path : path.slice(0, firstNew + 1)]
}

function refuseNewFaults(before: Layer[], after: Layer[], edited: Layer, written: KeyPath[], env: Env): Fault[] {
  const name = ({ document, path }: Fault): string => JSON.stringify([document.file, path])
  const known = new Set(faultsOf(before, env).map(name))
  // Faults between keys show only once every value is sound, so mending the last value may bring one to light.
  const uncovered = before.some((layer) => layer.faults.length) && !after.some((layer) => layer.faults.length)
  const faults = faultsOf(after, env)
  const caused = faults.find(
    (fault) =>
      (fault.document === edited.document && written.some((key) => startsWith(fault.path, key))) ||
      !(known.has(name(fault)) || uncovered),
  )
  if (!caused) return faults
  const hint = `Nothing was written. ${edited.faults.length ? 'Give another value.' : 'Set or unset the other key first.'}`
  throw invalidConfig(caused.document.file, describeFault(caused), hint)
}

function startsWith(path: KeyPath, start: KeyPath): boolean {
  return start.every((step, index) => String(path[index]) === String(step))
}

/** A link is kept and its target changed, but a link that came with a project must not lead the write out of it. */
function write({ layer, file, exists }: ConfigSource, text: string): void {
  const target = exists ? realpathSync.native(file) : file
  if (layer !== 'global' && !target.startsWith(dirname(file) + sep)) {
    throw invalidConfig(file, `is a link to ${target}, outside the project.`, 'Edit that file yourself.')
  }
  const newMode = layer === 'project' ? 0o644 : 0o600
  writeAtomically(target, text, { mode: exists ? statSync(target).mode & 0o777 : newMode })
}
