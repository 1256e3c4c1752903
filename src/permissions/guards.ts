import { existsSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join, parse } from 'node:path'
import { inFolder, within } from './disk.js'
import { onlyTransfers } from './git-commands.js'
import { globOf } from './globs.js'
import { type Listed, stops } from './matching.js'
import { placeOf } from './places.js'
import type { Guard, Protection, Rights } from './rights.js'
import { HOME_SECRETS, holdsCredentials, isHomeSetting, isSecret, isSecretFolder } from './secrets.js'
import { type Case, isNamed } from './verdicts.js'

/** What a confined command sees of the user's home. */
export const TOOLCHAINS =
  `.nvm .volta .bun .deno .npm .rustup .cargo .pyenv .rbenv .sdkman .asdf go .local/bin .local/lib
  .local/share/uv .local/share/mise .local/share/pnpm`.split(/\s+/)
/** Where git looks for the keys to a remote. */
const GIT_KEYS = ['.ssh', '.git-credentials', '.config/git/credentials', '.config/gh', '.netrc', 'Library/Keychains']

/** For a command that a person or a bypass mode allowed: only the deny rules hold. Null when there are none. */
export function grantedRights(it: Case): Rights | null {
  const rules = fileRules(it.rules.deny)
  if (!it.sandboxed || rules.length === 0) return null
  return { reach: 'open', folders: it.places.folders, readable: [], guard: ruleGuard(rules, it.places.folders, it) }
}

/** For a command that rules allow: the user's own rights, but for secrets and protected files. */
export function ruledRights(it: Case): Rights {
  const commands = it.acts.flatMap((act) => (act.on === 'execute' ? [act.words] : []))
  const transfers = onlyTransfers(commands) && it.acts.every((act) => act.on !== 'syntax')
  const { home, real } = it.places
  const gitSettings = (it.repository?.gitFolders ?? []).map((folder) => join(folder, 'config'))
  const lifted = transfers ? [...inFolder(home, GIT_KEYS).map(real), ...gitSettings] : []
  const folders = writableFolders(it)
  const readable = readablePaths(it)
  return { reach: 'open', folders, readable, guard: fullGuard(it, 'open', [...folders, ...readable], lifted) }
}

/** For a command that nobody was asked about. */
export function confinedRights(it: Case, write: boolean): Rights {
  const domains = (rules: Listed[]): (string | undefined)[] =>
    rules.flatMap(({ rule }) => (rule.on === 'fetch' ? [rule.domain] : []))
  const barred = domains([...it.rules.deny, ...it.rules.ask])
  const hosts = it.mode === 'auto' && !barred.includes(undefined) ? domains(it.rules.allow) : []
  const folders = writableFolders(it)
  const readable = readablePaths(it)
  return {
    reach: 'confined',
    write,
    folders,
    readable,
    hosts: hosts.filter((host) => host !== undefined),
    barredHosts: barred.filter((host) => host !== undefined),
    guard: fullGuard(it, 'confined', [...folders, ...readable], []),
  }
}

/** The workspace, its git folder, and in `auto` the folders that an `Edit` rule allows as a whole. */
export function writableFolders(it: Case): string[] {
  const byRule = it.mode === 'auto' ? wholeFolders('edit', it) : []
  const more = [...(it.repository?.gitFolders ?? []), ...byRule.filter((path) => !it.controls?.covers(placeOf(path)))]
  return outermost(it.places.folders, more)
}

/** What lies out of a confined command's sight, but is free to read. */
export function readablePaths(it: Case): string[] {
  const { places, repository } = it
  const outOfSight = [places.home, places.oneworksHome, places.real('/tmp'), places.real(tmpdir())]
  const refused = fileRules([...it.rules.deny, ...it.rules.ask])
  const paths = [
    ...places.skills,
    // Git would take the rest of its checkout for deleted.
    ...(repository && !within([repository.checkout], places.home) ? [repository.checkout] : []),
    ...wholeFolders('read', it).filter((path) => within(outOfSight, path)),
  ].filter((path) => !within(places.folders, path) || (places.holdsHome && within([places.home], path)))
  return [...paths, ...(places.holdsHome ? inFolder(places.home, TOOLCHAINS) : [])].filter(
    (path) => existsSync(path) && byRules(refused, path, it) !== 'hidden',
  )
}

/** The files and whole folders that allow rules name. A secret must be named itself, and the home is never opened. */
function wholeFolders(on: 'read' | 'edit', it: Case): string[] {
  const { places } = it
  return it.rules.allow
    .flatMap(({ rule }) => (rule.on === on && rule.glob && !rule.refusesOnly ? [rule.glob] : []))
    .filter((glob) => !globOf(glob).rest)
    .flatMap((glob) => places.rootsOf(glob, false))
    .filter((path) => path === places.real(path) && !within([path], places.home) && existsSync(path))
    .filter((path) => !isSecret(placeOf(path), places) || (on === 'read' && isNamed(on, placeOf(path), it)))
}

function outermost(kept: string[], more: string[]): string[] {
  const all = [...kept]
  for (const path of more) if (!within(all, path)) all.push(path)
  return all
}

function fileRules(rules: Listed[]): Listed[] {
  return rules.filter(({ rule }) => rule.on === 'read' || rule.on === 'edit')
}

function byRules(rules: Listed[], path: string, { places }: Case): Protection | undefined {
  const covers = (on: 'read' | 'edit'): boolean =>
    rules.some(({ rule }) => stops(rule, { on, label: '', place: placeOf(path) }, places))
  return covers('read') ? 'hidden' : covers('edit') ? 'read-only' : undefined
}

/** `Read` and `Edit` rules that refuse, as the sandbox needs them. `folders` are searched for what matches at any depth. */
function ruleGuard(rules: Listed[], folders: string[], it: Case): Guard {
  const { places } = it
  const paths = [...folders]
  const searched: string[] = []
  for (const { rule } of rules) {
    const glob = (rule.on === 'read' || rule.on === 'edit' ? rule.glob : undefined) ?? '~/**'
    const { rest, anyDepth } = globOf(glob)
    const starts = places.rootsOf(glob, true).map(places.real)
    if (!rest) paths.push(...starts.filter((path) => existsSync(path)))
    // A search of the whole disk would never end.
    else searched.push(...starts.flatMap((path) => (path === parse(path).root ? folders : path)))
    if (anyDepth) searched.push(...folders)
    // A path in the workspace is protected from the moment that it appears.
    if (!rest) paths.push(...starts.filter((path) => within(folders, path)))
  }
  const fixed = [...new Set(paths)].flatMap((path) => {
    const protection = byRules(rules, path, it)
    return protection ? [{ path, protection }] : []
  })
  const roots = [...new Set(searched)].filter((path) => existsSync(path))
  return {
    key: JSON.stringify([rules.map(({ text }) => text), roots, places.project, places.home]),
    fixed,
    roots,
    protectionOf(path, isFolder) {
      const protection = byRules(rules, path, it)
      if (protection || !isFolder || basename(path) !== 'node_modules') return protection
      return roots.some((root) => within([path], root)) ? undefined : 'skip'
    },
  }
}

/** The rules that refuse, and the secrets and protected files that no allow rule names. `lifted` are left open. */
function fullGuard(it: Case, reach: Rights['reach'], folders: string[], lifted: string[]): Guard {
  const { places, controls } = it
  const toolchains = inFolder(places.home, TOOLCHAINS)
  const searched = outermost([], folders).filter((path) => !toolchains.includes(path) && basename(path) !== '.git')
  const rules = ruleGuard(fileRules([...it.rules.deny, ...it.rules.ask]), searched, it)
  const hides = (path: string): boolean => !lifted.includes(path) && !isNamed('read', placeOf(path), it)
  // Naming a protected file opens it to what a rule allows, never to what nobody was asked about.
  const locks = (path: string): boolean =>
    !lifted.includes(path) && (reach === 'confined' || !isNamed('edit', placeOf(path), it))

  const known = controls?.known() ?? []
  const secrets = [
    places.oneworksHome,
    ...inFolder(places.home, HOME_SECRETS).filter((path) => existsSync(path) && !within([path], places.cwd)),
    ...known.filter(
      (path) => /^(config|\.gitconfig|\.oo\.dev\..*)$/.test(basename(path)) && isSecret(placeOf(path), places),
    ),
    ...[join(places.project, '.npmrc')].filter(holdsCredentials),
  ]
  const fixed = new Map<string, Protection>()
  for (const path of known.filter(locks)) fixed.set(path, 'read-only')
  for (const path of secrets.map(places.real).filter(hides)) fixed.set(path, 'hidden')
  for (const { path, protection } of rules.fixed) if (fixed.get(path) !== 'hidden') fixed.set(path, protection)

  const isHidden = (path: string, isFolder: boolean): boolean => {
    if (isFolder) return isSecretFolder(path, places) || isHomeSetting(path, places)
    // npm needs a project's settings, and most hold no token.
    return basename(path) === '.npmrc' ? holdsCredentials(path) : isSecret(placeOf(path), places)
  }
  return {
    key: JSON.stringify([reach, rules.key, searched, lifted, fileRules(it.rules.allow).map(({ text }) => text)]),
    fixed: [...fixed].map(([path, protection]) => ({ path, protection })),
    roots: [...new Set([...searched, ...rules.roots])],
    protectionOf(path, isFolder) {
      const byRule = rules.protectionOf(path, isFolder)
      const dependency = places.inDependency(path) && !isHomeSetting(path, places)
      if (byRule === 'hidden' || (!dependency && isHidden(path, isFolder) && hides(path))) return 'hidden'
      if (byRule || dependency) return byRule ?? (isFolder && rules.roots.length === 0 ? 'skip' : undefined)
      // The sandbox itself looks after the git folders of a confined command.
      const control = controls?.hasOwnName(path) || (reach === 'open' && controls?.isGitSetting(path))
      return control && locks(path) ? 'read-only' : undefined
    },
  }
}
