import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { obeying } from '../permissions/turns.js'
import { sandbox } from '../support/index.js'

/** A repository with one commit, whose model makes the calls that a prompt lists. */
export async function project(options = {}) {
  const box = await sandbox({ script: obeying, ...options })
  const inHome = (path: string) => join(box.userHome, path)
  const git = (...args: string[]) =>
    execFileSync('git', args, { cwd: box.project, env: box.env, encoding: 'utf8', stdio: 'pipe' })
  box.write(inHome('.gitconfig'), '[user]\nname = First\nemail = test@example.test\n')
  box.write('notes.txt', 'notes\n')
  git('init', '-q', '-b', 'main')
  git('add', 'notes.txt')
  git('commit', '-qm', 'Start')
  /** Each `PRIVATE-…` word that has reached the provider. */
  const leaked = () => [...new Set(box.model.requests.flatMap(({ raw }) => raw.match(/PRIVATE-[\w.~/-]+/g) ?? []))]
  return { box, git, inHome, leaked }
}
