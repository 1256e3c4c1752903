import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { digest } from '../platform/digest.js'
import { ifExists, remove, writeAtomically } from '../platform/files.js'
import { layoutOf, oneworksHome } from '../platform/paths.js'
import { projectRoot, repositoryRoot, worktreeAt } from '../platform/project.js'
import type { Env } from '../protocol/api.js'
import { Fingerprint } from './fingerprint.js'
import { withConfigLock } from './lock.js'
import type { Risk } from './workspace-risks.js'

export type Agreements = {
  has(risk: Risk): boolean
  /** Whether some version of the item was agreed to. */
  knows(risk: Risk): boolean
}

/**
 * A record holds only hashes, a line an item: which item, its contents and, for a worktree, which one agreed. `spell`
 * gives the paths in a text as the record has them.
 */
type TrustRecord = { file: string; spell(text: string): string; signature?: string }

export function agreementsOf(cwd: string, env: Env): Agreements {
  const records = recordsOf(cwd, env).map((record) => ({ record, lines: linesOf(record) }))
  const among = (count: number): ((risk: Risk) => boolean) => {
    const sets = records.map(({ lines }) => new Set(lines.map((fields) => fields.slice(0, count).join())))
    return (risk) =>
      records.some(({ record }, index) => sets[index]?.has(fieldsOf(risk, record).slice(0, count).join()))
  }
  return { knows: among(1), has: among(2) }
}

/**
 * The `withdrawn` items are no longer agreed, nor are the earlier contents that this checkout agreed to. Those of
 * another checkout stay, since each branch may have its own version of a hook.
 */
export function recordAgreement(cwd: string, env: Env, risks: Risk[], withdrawn: Risk[] = []): void {
  withConfigLock(env, () => {
    for (const [index, record] of recordsOf(cwd, env).entries()) {
      const [replaced, dropped] = [risks, withdrawn].map((list) => new Set(list.map((risk) => slotOf(risk, record))))
      const lines = linesOf(record)
      const kept = lines.filter(
        ([slot = '', , signature]) => !dropped?.has(slot) && !(replaced?.has(slot) && signature === record.signature),
      )
      const added = index ? [] : risks.map((risk) => [...fieldsOf(risk, record), record.signature ?? ''])
      if (!lines.length && !added.length) continue
      writeAtomically(record.file, [...kept, ...added].map((fields) => fields.join(' ').trim()).join('\n'))
    }
  })
}

export function forgetTrust(cwd: string, env: Env): void {
  for (const { file } of recordsOf(cwd, env)) remove(file)
}

/** Names an item, whatever its contents. */
export function slotOf({ file, key }: Risk, record?: TrustRecord): string {
  return hashOf([file, key], record)
}

/** Names an item and its contents. */
export function fieldsOf(risk: Risk, record?: TrustRecord): string[] {
  return [slotOf(risk, record), hashOf(risk.content, record)]
}

function hashOf(value: unknown, record?: TrustRecord): string {
  const respell = (_: string, part: unknown): unknown => {
    if (part instanceof Fingerprint) return hashOf(part.description, record)
    return typeof part === 'string' && record ? record.spell(part) : part
  }
  return digest(JSON.parse(JSON.stringify(value, respell)))
}

/** The repository's record, which spells paths as the main checkout does. Earlier releases kept one a worktree. */
function recordsOf(cwd: string, env: Env): TrustRecord[] {
  const fileFor = (root: string): string => join(layoutOf(oneworksHome(env)).trust, digest(root))
  const project = projectRoot(cwd)
  const own: TrustRecord = { file: fileFor(project), spell: (text) => text }
  const worktree = worktreeAt(project)
  if (!worktree) return [own]
  const { checkout, main } = worktree
  const spell = (text: string): string =>
    text.split(checkout).reduce((done, rest) => done + (/^([/\\]|$)/.test(rest) ? main : checkout) + rest)
  return [{ file: fileFor(repositoryRoot(cwd)), spell, signature: digest(checkout) }, own]
}

function linesOf({ file }: TrustRecord): string[][] {
  const text = ifExists(() => readFileSync(file, 'utf8')) ?? ''
  return text.split('\n').flatMap((line) => (line ? [line.split(' ')] : []))
}
