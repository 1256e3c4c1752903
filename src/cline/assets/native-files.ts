import { closeSync, existsSync, openSync, readSync } from 'node:fs'
import { basename, dirname, join, parse as parsePath } from 'node:path'
import { parse } from 'yaml'
import { valueAt } from '../../config/document.js'
import { LIMITS } from '../../protocol/limits.js'
import { entriesOf, kindOf, MARKDOWN } from './folders.js'

/** A file that Cline loads by itself. `name` is what Cline calls it unless its front matter gives a name. */
export type NativeFile = {
  kind: 'rule' | 'skill'
  file: string
  name: string
  /** Cline reads it after our staged files, so none of them can take its place. */
  outranks: boolean
}

/** In the order in which Cline reads them from its workspace root: a later file replaces one of the same name. */
export function nativeFiles(root: string): NativeFile[] {
  const rule =
    (outranks: boolean) =>
    (file: string): NativeFile => {
      const name = file === join(root, 'AGENTS.md') ? 'Workspace AGENTS.md' : parsePath(file).name
      return { kind: 'rule', file, name, outranks }
    }
  const skill =
    (outranks: boolean) =>
    (file: string): NativeFile => ({ kind: 'skill', file, name: basename(dirname(file)), outranks })
  const managed = entriesOf(join(root, '.cline')).filter((folder) => existsSync(join(folder, 'managed.json')))
  return [
    ...['AGENTS.md', '.clinerules', '.cline/rules'].flatMap((path) => ruleFiles(join(root, path))).map(rule(false)),
    ...['.clinerules', '.cline', '.claude', '.agents']
      .flatMap((home) => skillFiles(join(root, home)))
      .map(skill(false)),
    ...managed.flatMap((folder) => ruleFiles(join(folder, 'rules.md'))).map(rule(true)),
    ...managed.flatMap(skillFiles).map(skill(true)),
  ]
}

function ruleFiles(path: string): string[] {
  if (kindOf(path) === 'file') return MARKDOWN.test(path) || basename(path) === '.clinerules' ? [path] : []
  return entriesOf(path).filter((file) => MARKDOWN.test(file) && kindOf(file) === 'file')
}

function skillFiles(home: string): string[] {
  return entriesOf(join(home, 'skills'))
    .map((entry) => (kindOf(entry) === 'folder' ? join(entry, 'SKILL.md') : entry))
    .filter((file) => basename(file) === 'SKILL.md' && (kindOf(file) ?? 'folder') !== 'folder')
}

const head = Buffer.allocUnsafe(LIMITS.configBytes)
const names = new Map<string, string[]>()

/**
 * The name in a file's front matter, if Cline's stricter reading finds one. Undefined when that cannot be told.
 * Nothing else of the file is kept, so this is safe for one that the model must not see.
 */
export function declaredNames(file: string): string[] | undefined {
  if (kindOf(file) !== 'file') return undefined
  let length: number
  try {
    const descriptor = openSync(file, 'r')
    try {
      length = readSync(descriptor, head)
    } finally {
      closeSync(descriptor)
    }
  } catch {
    // Nor can Cline read it.
    return []
  }
  if (!/^\uFEFF?---/.test(head.toString('utf8', 0, Math.min(length, 6)))) return []
  const yaml = /^\uFEFF?---[^\S\r\n]*\r?\n(.*?)\r?\n---/s.exec(head.toString('utf8', 0, length))?.[1]
  if (yaml === undefined) return length < head.length ? [] : undefined
  const known = names.get(yaml) ?? namesIn(yaml)
  if (names.size > 4000) names.clear()
  names.set(yaml, known)
  return known
}

function namesIn(yaml: string): string[] {
  if (!yaml.includes('name')) return []
  try {
    const name = valueAt(parse(yaml, { logLevel: 'error', uniqueKeys: false }), ['name'])
    return typeof name === 'string' && name.trim() ? [name.trim()] : []
  } catch {
    return []
  }
}
