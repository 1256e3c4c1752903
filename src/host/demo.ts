import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import type { Settings } from '../config/settings.js'
import { realFolder } from '../platform/project.js'
import type { Env } from '../protocol/api.js'
import { notice } from '../protocol/notice.js'
import { DEMO_FILES, DEMO_PROMPTS, demoScript } from '../scripted-model/demo.js'
import { type ScriptedModel, startScriptedModel } from '../scripted-model/model.js'
import type { SessionRecord } from '../store/session-index.js'
import type { Store } from '../store/store.js'

const MODEL = 'scripted-demo-model'

/** The scripted model behind demo sessions. It starts when one is first used. */
export class Demo {
  #starting: Promise<void> | undefined
  #model: ScriptedModel | undefined

  start(): Promise<void> {
    this.#starting ??= startScriptedModel(demoScript).then((model) => {
      this.#model = model
    })
    return this.#starting
  }

  async create(store: Store): Promise<{ session: SessionRecord; prompts: string[] }> {
    const cwd = realFolder(mkdtempSync(join(tmpdir(), 'oneworks-demo-')))
    mkdirSync(join(cwd, '.oo'))
    for (const [name, contents] of Object.entries(DEMO_FILES)) writeFileSync(join(cwd, name), contents)
    const session = store.sessions.create({
      cwd,
      project: cwd,
      origin: 'demo',
      options: { model: MODEL, permissionMode: 'default' },
    })
    const text =
      'This is a demo. Cline and its tools are real; the model is a built-in script, not an AI, and needs no key.'
    store.log.append(session.id, [notice('info', 'demo', text)])
    return { session, prompts: DEMO_PROMPTS }
  }

  /** Of the user's config, only the choice of binary and the limits apply. */
  settings({ project, cli, sandbox, worktree, sessions, nativeHistoryImport }: Settings): Settings {
    return {
      ...{ project, cli, sandbox, worktree, nativeHistoryImport, sessions: { ...sessions, spare: false } },
      ...{
        provider: 'openai-compatible',
        baseUrl: this.#model?.baseUrl,
        credentialEnv: [],
        model: MODEL,
        telemetry: 'off',
      },
      ...{
        passEnv: [],
        mcpServers: {},
        plugins: [],
        permissions: { defaultMode: 'default', allow: [], ask: [], deny: [] },
      },
    }
  }

  /** The demo's test runs with the Node that runs us. */
  env(callerEnv: Env): Env {
    return { ...callerEnv, PATH: [dirname(process.execPath), callerEnv.PATH].join(delimiter) }
  }

  async close(): Promise<void> {
    await this.#starting
    await this.#model?.close()
  }
}
