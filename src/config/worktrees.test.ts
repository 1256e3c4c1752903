import { execFileSync } from 'node:child_process'
import { statSync } from 'node:fs'
import { expect, test } from 'vitest'
import { configFolders, PROJECT, USER } from '../../test/support/config-folders.js'
import { digest } from '../platform/digest.js'
import { addProjectRules, editConfig } from './edit.js'
import { loadSettings } from './load.js'
import { grantTrust, trustOf } from './trust.js'

const HOOK = '.cline/hooks/TaskStart'
const deny = (rule: string) => ({ permissions: { deny: [rule] } })

/** A repository with these files committed, and a worktree of it inside the home, as `--worktree` makes them. */
function repository(files = {}) {
  const folders = configFolders({ 'sub/README.md': '', ...files })
  const { cwd, env, path } = folders
  const git = (...args) => execFileSync('git', args, { cwd, env, encoding: 'utf8', stdio: 'pipe' })
  const tree = path('../home/oneworks-cline/worktrees/tree')
  git('init')
  git('add', '.')
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Start')
  git('worktree', 'add', tree)
  return {
    ...folders,
    git,
    tree,
    agree: (folder) => grantTrust(folder, env, trustOf(folder, env).digest),
    asked: (folder) => trustOf(folder, env).items.filter((item) => !item.agreed),
    denied: (folder) => loadSettings(folder, env).permissions.deny,
  }
}

test("a worktree has the main checkout's personal rules, and its project file unless it has one", () => {
  const { tree, write, denied } = repository()
  write(PROJECT, deny('Read(main)'))
  write(USER, deny('Read(mine)'))
  expect(denied(tree)).toEqual(['Read(main)', 'Read(mine)'])
  write(`${tree}/${PROJECT}`, deny('Read(branch)'))
  write(`${tree}/${USER}`, deny('Read(here)'))
  expect(denied(tree)).toEqual(['Read(branch)', 'Read(mine)', 'Read(here)'])
  write(`sub/${PROJECT}`, deny('Read(sub)'))
  expect(denied(`${tree}/sub`)).toEqual(['Read(sub)'])
})

test("a rule remembered in a worktree is the repository's: private, out of git and trusted", () => {
  const { cwd, env, tree, git, path, write, asked } = repository()
  write(`${tree}/${USER}`, { sessions: { maxLive: 2 } })
  addProjectRules(tree, env, 'allow', ['WebFetch'])
  expect(loadSettings(cwd, env).permissions.allow).toEqual(['WebFetch'])
  expect(git('status', '--porcelain', '--ignored')).toBe(`!! ${USER}\n`)
  expect(statSync(path(USER)).mode & 0o777).toBe(0o600)
  expect([...asked(cwd), ...asked(tree)]).toEqual([])
  editConfig(tree, env, 'user', [{ path: ['sessions', 'maxLive'], value: 3 }])
  expect(loadSettings(tree, env).sessions.maxLive).toBe(3)
})

test('trust is shared, and each checkout may have its own version of an item', () => {
  const config = { plugins: [{ id: './guard.mjs' }], mcpServers: { a: { command: 'node', args: ['./a.js'] } } }
  const { cwd, tree, write, agree, asked } = repository({
    [HOOK]: 'one',
    [PROJECT]: config,
    'guard.mjs': '',
    'a.js': '',
  })
  expect(asked(tree).map((item) => item.changed)).toEqual([undefined, undefined, undefined])
  agree(cwd)
  expect(asked(tree)).toEqual([])
  write(`${tree}/${HOOK}`, 'two')
  expect(asked(tree)).toMatchObject([{ file: HOOK, changed: true }])
  agree(tree)
  expect([...asked(cwd), ...asked(tree)]).toEqual([])
  write(HOOK, 'two')
  expect(asked(cwd)).toEqual([])
})

test('a folder that only claims to be a worktree has none of that trust', () => {
  const { cwd, tree, path, read, write, agree, asked } = repository({ [HOOK]: 'one' })
  agree(cwd)
  write('../clone/.git', read(`${tree}/.git`))
  write(`../clone/${HOOK}`, 'one')
  expect(asked(path('../clone'))).toHaveLength(1)
})

test('a record that the first release kept for a worktree still holds', () => {
  const { tree, write, asked } = repository({ [HOOK]: '' })
  const [file, emptyHash] = [`${tree}/${HOOK}`, 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855']
  write(`../home/oneworks-cline/trust/${digest(tree)}`, `${digest([file, []])} ${digest(digest([file, emptyHash]))}`)
  expect(asked(tree)).toEqual([])
})
