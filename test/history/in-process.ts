import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { History } from '../../src/history/history.js'
import { layoutOf } from '../../src/platform/paths.js'
import { Transcript } from '../../src/protocol/transcript.js'
import { Store } from '../../src/store/store.js'
import { createClineStore } from './cline-store.js'

/** A store of ours, a project, and an empty Cline data folder at its default place, with no server between them. */
export function inProcess() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'ow-history-')))
  const project = join(root, 'my project')
  mkdirSync(join(project, '.git'), { recursive: true })
  const env: Record<string, string> = { HOME: root, ONEWORKS_HOME: join(root, 'oneworks') }
  const layout = layoutOf(env.ONEWORKS_HOME)
  const store = new Store(layout.database)
  const history = new History(store, layout)
  const cline = createClineStore(join(root, '.cline', 'data'), project)
  onTestFinished(() => {
    store.close()
    cline.db.close()
    rmSync(root, { recursive: true, force: true })
  })

  const sessionOf = (nativeId: string) => store.sessions.get(store.imports.find(nativeId)?.sessionId ?? nativeId)
  const eventsOf = (nativeId: string) => [...store.log.read(sessionOf(nativeId).id)]
  return {
    ...{ root, project, env, layout, store, history, cline, sessionOf, eventsOf },
    itemsOf: (nativeId: string) => new Transcript(eventsOf(nativeId)).items,
    list: (input: object = {}) => history.list({ cwd: project, ...input }, env),
    /** Gives the native ids that were imported, and the code of each that was skipped. */
    async importAll(input: object = {}) {
      for await (const update of history.import({ cwd: project, ...input }, env)) {
        if (update.type !== 'result') continue
        const { imported, skipped } = update.result
        return {
          imported: imported.map((entry) => entry.nativeSessionId).sort(),
          skipped: Object.fromEntries(skipped.map((entry) => [entry.nativeSessionId, entry.problem.code])),
        }
      }
      throw new Error('The import gave no result.')
    },
  }
}
