import { existsSync, readdirSync, renameSync } from 'node:fs'
import { basename, join } from 'node:path'
import { NativeSessions } from '../cline/index.js'
import { ifExists, makePrivateFolder } from '../platform/files.js'
import type { Layout } from '../platform/paths.js'
import { projectRoot, repositoryRoot } from '../platform/project.js'
import type { Store } from '../store/store.js'

/**
 * Files each session under its repository. Format 1 filed one that ran in a `git worktree` under that checkout. Cline's
 * data moves first, so that the next start finishes what a crash interrupted.
 */
export function fileUnderRepositories(store: Store, layout: Layout): void {
  for (const project of store.sessions.projects()) {
    const repository = existsSync(project) ? repositoryRoot(project) : project
    if (repository === project || repository === projectRoot(project)) continue
    const [from, to] = [NativeSessions.of(layout, project).folder, NativeSessions.of(layout, repository).folder]
    for (const name of ifExists(() => readdirSync(from)) ?? [])
      if (!existsSync(join(to, name))) renameSync(join(from, name), join(makePrivateFolder(to), name))
    store.db.transaction(() => {
      const taken = new Set(store.sessions.list(repository).map(({ name }) => name))
      for (const { id, name } of store.sessions.list(project))
        store.sessions.update(id, {
          project: repository,
          name: name && taken.has(name) ? `${name} (${basename(project)})` : name,
        })
    })
  }
}
