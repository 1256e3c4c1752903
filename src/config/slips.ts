import { distance } from 'fastest-levenshtein'
import { isNode } from 'yaml'
import { type ConfigDocument, type KeyPath, valueAt } from './document.js'
import { isMapping } from './fields.js'
import { SECTION_NAMES } from './schema.js'

/** Where the keys that guard something belong. None is a top-level key of One Works. */
const HOMES = {
  permissions: ['allow', 'ask', 'deny', 'defaultMode'],
  adapters: ['cline'],
  'adapters.cline': ['provider', 'credentialEnv', 'baseUrl', 'authMethod', 'passEnv'],
}
/** Sections of One Works in which a key such as `deny` has a meaning of its own. */
const THEIRS = ['channels', 'env', 'server', 'webAuth', 'workspaces', 'modelServices', 'models', 'marketplaces']

type Slip = { path: KeyPath; message: string }

/**
 * The top level and `adapters` are shared with One Works, so unknown keys are ignored there. These are the unknown
 * keys that were meant for us: to ignore one could drop a deny rule.
 */
export function slipsIn({ value, tree }: ConfigDocument): Slip[] {
  const top = keysOf(value).filter((key) => !SECTION_NAMES.includes(key) && !THEIRS.includes(key))
  const adapters = keysOf(valueAt(value, ['adapters'])).filter((key) => key !== 'cline')
  const stray = (path: string[]): string | undefined => {
    const node = tree.getIn(path, true)
    // An anchor is there to be used elsewhere.
    if (isNode(node) && 'anchor' in node && node.anchor) return undefined
    const list = ['deny', 'ask'].find((key) => Array.isArray(valueAt(value, [...path, key])))
    return list && `its "${list}" rules would be ignored. They belong under "permissions".`
  }
  return [
    ...top.map((key) => ({ path: [key], message: misplaced(key) ?? misspelt(key, SECTION_NAMES) ?? stray([key]) })),
    ...adapters.map((key) => {
      if (SECTION_NAMES.includes(key))
        return { path: ['adapters', key], message: 'belongs at the top level. Unindent it.' }
      // One Works lets a user name further instances of an adapter, such as `cline2`.
      const isInstance = valueAt(value, ['adapters', key, 'packageId']) !== undefined
      return { path: ['adapters', key], message: isInstance ? undefined : (misspelt(key, ['cline']) ?? misplaced(key)) }
    }),
  ].filter((slip): slip is { path: string[]; message: string } => slip.message !== undefined)
}

function keysOf(value: unknown): string[] {
  return isMapping(value) ? Object.keys(value) : []
}

function misplaced(key: string): string | undefined {
  if (/^[\s\p{Cf}]/u.test(key)) return 'starts with a non-breaking or invisible space. Indent with plain spaces.'
  const [section = ''] = key.split('.')
  if (section !== key && SECTION_NAMES.includes(section))
    return `write each part on a line of its own, under "${section}".`
  const home = Object.entries(HOMES).find(([, keys]) => keys.some((each) => plain(each) === plain(key)))?.[0]
  return home && `belongs under "${home}". Indent it there.`
}

function misspelt(key: string, keys: string[]): string | undefined {
  const meant = keys.find((each) => distance(plain(each), plain(key)) <= 2)
  return meant && `unknown key. The nearest valid key is "${meant}".`
}

function plain(key: string): string {
  return key
    .slice(0, 100)
    .toLowerCase()
    .replace(/[\s\p{Cf}_-]/gu, '')
}
