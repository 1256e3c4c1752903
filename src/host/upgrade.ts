import { existsSync } from 'node:fs'
import { basename } from 'node:path'
import type { Layout } from '../platform/paths.js'
import { projectRoot, repositoryRoot } from '../platform/project.js'
import type { Store } from '../store/store.js'
import { refile } from './continuation.js'

/** Files each session under its repository. Format 1 filed one that ran in a `git worktree` under that checkout. */
export function fileUnderRepositories(services: { store: Store; layout: Layout }): void {
  const { sessions } = services.store
  for (const project of sessions.projects()) {
    const repository = existsSync(project) ? repositoryRoot(project) : project
    if (repository === project || repository === projectRoot(project)) continue
    const taken = new Set(Array.from(sessions.list(repository), ({ name }) => name))
    for (const session of sessions.list(project)) {
      const { name } = session
      refile(services, session, {
        project: repository,
        name: name && taken.has(name) ? `${name} (${basename(project)})` : name,
      })
    }
  }
}
