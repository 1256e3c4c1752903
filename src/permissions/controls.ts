import { existsSync } from 'node:fs'
import { inFolder, within } from './disk.js'
import { folded } from './globs.js'
import { type Places, spellingsOf } from './places.js'
import { pluginCode } from './plugin-imports.js'
import type { Repository } from './repository.js'
import { isHomeSetting, isOurs } from './secrets.js'
import type { Place, PolicyContext } from './vocabulary.js'

/** What this host or Cline would run or obey without asking, in any folder. */
const OWN_NAMES = [
  ...['json', 'yaml', 'yml'].flatMap((type) => [`.oo.config.${type}`, `.oo.dev.config.${type}`]),
  ...['.oo', '.cline/agents', '.cline/hooks', '.cline/plugins', '.clinerules/hooks', 'bunfig.toml'],
]
/** The same for git's hook managers, other agents and an editor. Clones and project generators bring these along. */
const OTHER_NAMES = `.husky .pre-commit-config.yaml lefthook.yml .lefthook.yml lefthook-local.yml .mcp.json
  .claude/settings.json .claude/settings.local.json .claude/hooks .vscode/tasks.json`.split(/\s+/)
const patternOf = (names: string[]): RegExp =>
  new RegExp(
    `(^|/)(\\.oo\\.(dev\\.)?config\\.[^/]*|\\.cline/[^/]+/managed\\.json|${names.join('|').replaceAll('.', '\\.')})(/|$)`,
    'i',
  )
const OWN_CONTROL = patternOf(OWN_NAMES)
const ANY_CONTROL = patternOf([...OWN_NAMES, ...OTHER_NAMES, '.git'])
/** The parts of a git folder that name or hold programs. The rest is history, which `git commit` has to write. */
const GIT_NAMES = ['config', 'config.worktree', 'hooks', 'commondir']
const GIT_CONTROL = /\/\.git\/((modules|worktrees)\/.+\/)?(config|config\.worktree|hooks|commondir)$/i
/** What a shell, git or a login runs from the user's home. */
const HOME_CONTROLS = `.bashrc .bash_profile .bash_login .profile .zshrc .zshenv .zprofile .config/fish .gitconfig
  .config/git .config/autostart .config/systemd Library/LaunchAgents`.split(/\s+/)

export type Controls = ReturnType<typeof controlsOf>

/** The files that decide what runs. */
export function controlsOf(context: PolicyContext, places: Places, repository: Repository | undefined) {
  const found = [...pluginCode(context.pluginFiles), ...(repository?.controls ?? [])]
  const gitFolders = repository?.gitFolders ?? []
  const closed = [...found, ...gitFolders, context.agentHome, ...places.skills].map(folded)
  return {
    /** For a tool, or a command that names the file. All of a git folder counts. */
    covers: (place: Place): boolean =>
      spellingsOf(place).some(
        (path) =>
          ANY_CONTROL.test(places.local(path)) ||
          within(closed, folded(path)) ||
          isOurs(path, places) ||
          isHomeSetting(path, places),
      ),
    /** For the sandbox, as it searches the workspace. */
    hasOwnName: (path: string): boolean => OWN_CONTROL.test(places.local(path)),
    isGitSetting: (path: string): boolean => GIT_CONTROL.test(path),
    /** For the sandbox: those that are known without a search. Ours and git's are listed even before they exist. */
    known(): string[] {
      const tops = [
        ...new Set([places.project, places.cwd, ...(repository ? [repository.checkout, repository.main] : [])]),
      ]
      const others = [
        ...tops.flatMap((folder) => inFolder(folder, OTHER_NAMES)),
        ...inFolder(places.home, HOME_CONTROLS).filter((path) => !within([path], places.cwd)),
        ...places.skills,
      ]
      return [
        ...tops.flatMap((folder) => inFolder(folder, OWN_NAMES)),
        ...gitFolders.flatMap((folder) => inFolder(folder, GIT_NAMES)),
        ...others.filter((path) => existsSync(path)),
        ...found,
      ].map(places.real)
    },
  }
}
