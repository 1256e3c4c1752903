import { addProjectRules } from '../config/edit.js'
import { configSources } from '../config/load.js'
import { noteOwnWrite } from '../exec/sandbox/index.js'
import { checkRemembered, type PolicyContext } from '../permissions/index.js'
import { userHome } from '../platform/paths.js'
import type { Answer, Request } from '../protocol/events.js'
import type { PermissionMode, RuleLists } from '../protocol/modes.js'
import type { Problem } from '../protocol/values.js'
import { sessionFolders } from './belongings.js'
import { Requests } from './requests.js'
import type { Resources } from './resources.js'
import type { Services } from './services.js'
import type { Session } from './session.js'
import type { Setup } from './setup.js'
import type { Submission } from './submission.js'

type Approval = Extract<Request, { kind: 'approval' }>

/** Who and what may allow a call in one turn: its mode, its rules and its person. Sub-agents share their parent's. */
export class Authority {
  readonly requests: Requests
  /** Set when a call was rejected for want of a person. */
  unapproved: Problem | null = null
  /** Each is told when the mode or the rules have changed. */
  readonly watchers = new Set<() => void>()
  /** Counts those changes. */
  revision = 0
  #mode: PermissionMode
  #grounds: { setup: Setup; resources: Resources } | undefined
  /** Those that were remembered for the project, by any of its sessions, since the config was read. */
  readonly #newRules: Omit<RuleLists, 'ask'> = { allow: [], deny: [] }
  #toldOfSandbox = false

  constructor(
    private readonly services: Services,
    private readonly session: Session,
    private readonly submission: Submission,
    signal: AbortSignal,
  ) {
    this.#mode = submission.options.permissionMode
    this.requests = new Requests((event) => session.recorder.record(event), signal, session.onChange)
  }

  get mode(): PermissionMode {
    return this.#mode
  }

  get attended(): boolean {
    return !this.submission.unattended
  }

  /** Call before the first decision. */
  standOn(setup: Setup, resources: Resources): void {
    this.#grounds = { setup, resources }
  }

  policy(): PolicyContext {
    const { setup, resources } = this.#grounds as { setup: Setup; resources: Resources }
    const { layout, store } = this.services
    const { allow, ask, deny } = setup.settings.permissions
    const own = store.sessions.get(this.session.id).rules
    const added = this.#newRules
    return {
      mode: this.#mode,
      rules: { allow: [...allow, ...added.allow, ...own.allow], ask, deny: [...deny, ...added.deny, ...own.deny] },
      cwd: setup.session.cwd,
      project: setup.settings.project,
      addDirs: setup.session.options.addDirs ?? [],
      userHome: userHome(setup.callerEnv),
      agentHome: sessionFolders(layout, this.session.id).home,
      oneworksHome: layout.home,
      pluginFiles: resources.pluginFiles,
      skillFolders: setup.assets.skillFolders,
      env: setup.scrubbed.env,
      sandbox: resources.sandboxState?.working ?? false,
      madeBySession: (path) => resources.checkpoints.madeBySession(path),
    }
  }

  switchMode(mode: PermissionMode): void {
    this.#mode = mode
    this.#changed()
  }

  async ask(
    request: Approval,
    settled: () => Promise<Answer | undefined>,
    signal: AbortSignal,
  ): Promise<Answer | null | 'nobody'> {
    if (!this.attended) {
      const { remember } = request
      const rules = `${remember.length > 1 ? 'rules' : 'rule'} ${remember.join(', ')}`
      this.unapproved = {
        code: 'approval_required',
        message: 'A tool needed approval and there was nobody to ask, so it was rejected.',
        hint: `${remember.length ? `Allow it with the ${rules}, or choose` : 'Choose'} a --permission-mode, or run in a terminal.`,
      }
      return 'nobody'
    }
    const sandbox = this.#grounds?.resources.sandboxState
    const remedy =
      request.call.kind === 'execute' && !this.#toldOfSandbox && sandbox?.working === false && sandbox.remedy
    if (remedy) this.#toldOfSandbox = true
    const shown = remedy ? { ...request, sandboxRemedy: remedy } : request
    return this.requests.ask(shown, { settled, signal, accept: (answer) => this.#accept(answer, request.remember) })
  }

  #accept(answer: Answer, offered: string[]): void {
    if (!('decision' in answer)) return
    const { decision: list, scope = 'once', rules = offered, mode } = answer
    const { sessions } = this.services.store
    const { id, cwd, project, options, rules: own } = sessions.get(this.session.id)
    if (scope !== 'once' && answer.rules) checkRemembered(rules)
    if (scope === 'session') sessions.update(id, { rules: { ...own, [list]: [...own[list], ...rules] } })
    if (scope === 'project' && rules.length) {
      for (const { file } of configSources(cwd, this.submission.callerEnv)) noteOwnWrite(file)
      addProjectRules(cwd, this.submission.callerEnv, list, rules)
      for (const { id: other, turn } of this.session.neighbours.all) {
        if (!turn || sessions.find(other)?.project !== project) continue
        turn.authority.#newRules[list].push(...rules)
        turn.authority.#changed()
      }
    }
    if (mode) {
      sessions.update(id, { options: { ...options, permissionMode: mode } })
      this.session.switchTo({ permissionMode: mode })
    }
    if (scope === 'session') this.#changed()
  }

  #changed(): void {
    this.revision += 1
    this.requests.reconsider(this.services.logFault)
    for (const watcher of this.watchers) watcher()
  }
}
