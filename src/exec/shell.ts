import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import type { Rights } from '../permissions/rights.js'
import { ifExists, makePrivateFolder } from '../platform/files.js'
import { MARKER } from '../platform/marked-processes.js'
import type { Reaper } from '../platform/reaper.js'
import type { Secrets } from '../platform/secrets.js'
import type { Job } from '../protocol/values.js'
import { Command } from './command.js'
import type { Program, Sandbox } from './sandbox/index.js'

export type ShellOptions = {
  /** Holds the output of jobs and of long commands, a folder each, for as long as the session exists. */
  outputFolder: string
  marker: string
  sandbox: Sandbox
  reaper: Reaper
  secrets: Secrets
  onJob(job: Job, command: Command): void
}

const BASH = existsSync('/bin/bash') ? '/bin/bash' : 'bash'

/** The commands and jobs of one session. No Cline process has any part in them. */
export class Shell {
  /** The lines that were blocked when they had already been allowed. */
  readonly blockedThoughAllowed = new Set<string>()
  readonly #running = new Set<Command>()
  readonly #ids = new WeakMap<Command, string>()
  readonly #jobs = new Map<string, { job: Job; command: Command }>()
  #commands = 0
  #lastId: number | undefined

  constructor(private readonly options: ShellOptions) {}

  get jobs(): Job[] {
    return [...this.#jobs.values()].map(({ job }) => job)
  }

  /** Gets the sandbox ready while the model thinks. */
  prepare(rights: Rights): void {
    this.options.sandbox.prepare(rights)
  }

  /** Without `rights`, nothing is kept from it. */
  async start(line: string, place: Omit<Program, 'argv'>, rights: Rights | null): Promise<Command> {
    const { sandbox, reaper, secrets } = this.options
    const marker = `${this.options.marker}${++this.#commands}-`
    const program = { ...place, argv: [BASH, '-c', line], env: { ...place.env, [MARKER]: marker } }
    const command = new Command(line, await sandbox.start(program, rights), marker, secrets)
    command.once('overflow', () => this.save(command))
    void command.exited.then(
      ({ blocked }) => blocked && rights?.reach === 'open' && this.blockedThoughAllowed.add(line),
    )
    const forget = reaper.watchGroup(command.pid)
    this.#running.add(command)
    void command.over.then(() => {
      this.#running.delete(command)
      forget()
    })
    return command
  }

  /** Keeps all of a command's output on disk from now on. Returns the id that it is read by. */
  save(command: Command): string {
    const known = this.#ids.get(command)
    if (known) return known
    this.#lastId ??= (ifExists(() => readdirSync(this.options.outputFolder)) ?? []).reduce(
      (most, name) => Math.max(most, Number(name) || 0),
      0,
    )
    const id = String(++this.#lastId)
    this.#ids.set(command, id)
    command.output.saveTo(this.outputOf(id))
    if (command.exit && !command.lingers) command.output.close()
    return id
  }

  outputOf(id: string): string {
    return outputFolderOf(this.options.outputFolder, id)
  }

  /** Lets a command go on by itself. */
  makeJob(command: Command): Job {
    const id = this.save(command)
    // Takes the id even if the job never prints.
    makePrivateFolder(this.outputOf(id))
    const report = (job: Job): Job => {
      this.#jobs.set(id, { job, command })
      this.options.onJob(job, command)
      return job
    }
    const job = report({ id, command: command.line, status: 'running', exitCode: null })
    void command.over.then(() =>
      report(
        command.killed
          ? { ...job, status: 'killed' }
          : { ...job, status: 'exited', exitCode: command.exit?.code ?? null },
      ),
    )
    return job
  }

  job(id: string): { job: Job; command: Command } | undefined {
    return this.#jobs.get(id)
  }

  async kill(command: Command, force = false): Promise<void> {
    await command.kill(force)
    await command.over
  }

  async close(force: boolean): Promise<void> {
    await Promise.all([...this.#running].map((command) => this.kill(command, force)))
  }
}

/** An id comes from a model or a URL, so only a number names a folder. */
export function outputFolderOf(outputFolder: string, id: string): string {
  return join(outputFolder, /^\d+$/.test(id) ? id : 'none')
}
