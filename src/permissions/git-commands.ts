import type { Word } from './vocabulary.js'
import { programOf } from './wrappers.js'

export type GitCommand = {
  name: string
  /** Its arguments; one that only the shell knows is given as written. */
  args: string[]
  operands: string[]
  /** Whether any argument is this option. */
  has(option: RegExp): boolean
}

const TAKES_VALUE = /^(-[Cc]|--(git-dir|work-tree|namespace|config-env))$/
const WRITING =
  /^(add|am|checkout|cherry-pick|clone|commit|fetch|gc|init|merge|mv|pull|push|rebase|reset|restore|revert|rm|switch)$/

export function gitCommand(words: Word[]): GitCommand | undefined {
  if (programOf(words) !== 'git') return undefined
  const all = words.slice(1).map(({ value, text }) => value ?? text)
  const index = all.findIndex((word, at) => !word.startsWith('-') && !TAKES_VALUE.test(all[at - 1] ?? ''))
  const args = index < 0 ? [] : all.slice(index + 1)
  const options = args.includes('--') ? args.slice(0, args.indexOf('--')) : args
  return {
    name: all[index] ?? '',
    args,
    operands: args.filter((word) => !word.startsWith('-')),
    has: (option) => options.some((word) => option.test(word)),
  }
}

/** What it would destroy that no checkpoint of the files holds. */
export function lossBy({ name, operands: [first = ''], has }: GitCommand): string | undefined {
  const when = (condition: boolean, loss: string): string | undefined => (condition ? loss : undefined)
  switch (name) {
    case 'clean':
      return when(!has(/^(-[dfqxX]*n[dfqxX]*|--dry-run)$/), 'files that git does not track')
    case 'reset':
      return when(has(/^--ha(rd?)?$/), 'commits and uncommitted work')
    case 'branch':
      return when(has(/^(-[a-z]*[dDMCf][a-zD]*|--(del|forc)[a-z]*)$/), 'a branch')
    case 'checkout':
    case 'switch':
      return when(has(/^(-[fq]*[BC].*|--force-create.*)$/), 'a branch')
    case 'tag':
      return when(has(/^(-a?[df]a?|--delete|--force)$/), 'a tag')
    case 'stash':
      return when(first === 'drop' || first === 'clear', 'a stash')
    case 'reflog':
      return when(/^(expire|delete|drop)$/.test(first), "git's record of earlier commits")
    case 'gc':
      return when(has(/^--prune/), 'unreachable commits')
    case 'worktree':
      return when(first === 'remove', 'a worktree')
    case 'submodule':
      return when(first === 'deinit', "a submodule's files")
    default:
      return when(/^(prune|update-ref|filter-branch|filter-repo)$/.test(name), 'history')
  }
}

/** Whether its purpose is to change git's settings, which name programs that git runs. */
export function changesSettings({ name, operands, has }: GitCommand): boolean {
  const [first = ''] = operands
  if (name === 'remote') return /^(add|remove|rm|rename|set-url|set-branches)$/.test(first)
  if (name === 'branch') return has(/^(-u|--set-upstream-to.*|--unset-upstream)$/)
  if (name === 'submodule') return /^(add|init|sync|set-url)$/.test(first) || has(/^--init$/)
  if (name !== 'config' || has(/^(--get.*|-l|--list)$/) || first === 'get' || first === 'list') return false
  return operands.length > (has(/^(-f|--file)$/) ? 2 : 1) || has(/^(--unset.*|--re(move|name)-section|-e|--edit)$/)
}

export function gitWrites(git: GitCommand): boolean {
  const { name, operands, has } = git
  if (has(/^(--dry-run|--help|-h)$/)) return false
  if (WRITING.test(name) || lossBy(git) || changesSettings(git)) return true
  if (name === 'stash') return operands[0] !== 'list' && operands[0] !== 'show'
  if (name === 'apply') return !has(/^--(check|stat|numstat|summary)$/)
  const lists = has(/^(-[alnrv]+\d*|--(list|all|remotes|(no-)?(contains|merged)|points-at|sort|format).*)$/)
  return (name === 'branch' || name === 'tag') && operands.length > 0 && !lists
}

const TRANSFER = /^(push|fetch|pull|ls-remote)$/
const HARMLESS_OPTION =
  /^(-[ufqvp]+|--(set-upstream|force|force-with-lease|tags|follow-tags|all|prune|quiet|verbose|rebase|no-rebase|ff-only|no-edit|no-verify|dry-run|delete|heads|unshallow|depth=\d+))$/

/**
 * Whether these commands only commit and talk to a remote, with nothing that names a program or a file to send.
 * Git itself then needs the user's keys, and its settings to note the upstream.
 */
export function onlyTransfers(commands: Word[][]): boolean {
  const gits = commands.map((words) => {
    const git = gitCommand(words)
    const plain = words[0]?.value === 'git' && words[1]?.value === git?.name
    return plain && words.every(({ value }) => value !== undefined) ? git : undefined
  })
  const fits = (git: GitCommand | undefined): boolean => {
    if (!git || !TRANSFER.test(git.name)) return /^(add|commit|status)$/.test(git?.name ?? '')
    return git.args.every((arg) => (arg.startsWith('-') ? HARMLESS_OPTION.test(arg) : !arg.includes('::')))
  }
  return gits.every(fits) && gits.some((git) => TRANSFER.test(git?.name ?? ''))
}
