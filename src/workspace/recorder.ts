import { randomUUID } from 'node:crypto'
import { lstatSync, readlinkSync, realpathSync } from 'node:fs'
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { ifExists } from '../platform/files.js'
import { OneworksError } from '../protocol/errors.js'
import { Allowance, type Contents } from './contents.js'
import { ancestorsOf, below, statOf, toBytes } from './file-names.js'
import { HostWrites } from './host-writes.js'
import { recover, startHeartbeat } from './interrupted-calls.js'
import type { Call, Ledger } from './ledger.js'
import { inQueue } from './pace.js'
import { hasLargeIndex } from './repository.js'
import { type Limits, makeRoom } from './room.js'
import { TreeWatch } from './tree-watch.js'
import { type Change, same, type Version } from './version.js'

/** The calls that are running in this process, whichever recorder began them. Any other that has not ended was cut off. */
const running = new Set<string>()

/** By checkout, the recorder that last began to watch a large one. Its first look need not be taken again. */
const lenders = new Map<string, Recorder>()

/** Enters in the ledger what each edit and command changes. The caller runs one method at a time. */
export class Recorder {
  #watch: TreeWatch | undefined
  /** Set once the tree has proved too large, so that each command does not find that out again. */
  #refusal: OneworksError | undefined
  readonly #commands = new Set<Call>()
  /** The paths that edits are working on, as the ledger knows them. A command's look leaves them to the edits. */
  readonly #held = new Map<string, { version: Version | null; edits: number }>()
  readonly #beats = new Map<Call, NodeJS.Timeout>()
  readonly #others: HostWrites
  /** A first look that is being taken ahead of any command. It alone goes on beside the other methods. */
  #early: { watch: TreeWatch; over: Promise<void> } | undefined

  constructor(
    private readonly root: string,
    private readonly contents: Contents,
    private readonly ledger: Ledger,
    private readonly limits: Limits,
  ) {
    this.#others = new HostWrites(toBytes(root), contents)
  }

  get busy(): boolean {
    return this.#beats.size > 0
  }

  get looksSlowly(): boolean {
    return this.#watch?.tree.isLarge ?? false
  }

  /** Brings the ledger up to date, also with what calls did that a crash cut off. */
  async catchUp(): Promise<void> {
    await this.ledger.catchUp()
    const cutOff = [...this.ledger.unended.values()].filter(({ id }) => !running.has(this.#keyOf(id)))
    if (!cutOff.length) return
    await recover(cutOff, this.root, this.contents, this.ledger, this.#allowance())
    await this.ledger.catchUp()
  }

  /** Begins the first look at a large checkout, and does not wait for it. */
  async lookEarly(): Promise<void> {
    if (this.#watch?.outdated === false || !hasLargeIndex(this.root)) return
    if (this.#early || this.#refusal || this.busy) return
    await this.#prepare()
    const watch = new TreeWatch(this.root, this.contents, this.ledger)
    const over = this.#inherit()
      .then(() => (this.#watch?.outdated === false ? undefined : this.#start(watch)))
      .then(() => this.speedUp())
      // A command tries again, and says what went wrong.
      .catch(() => {})
      .finally(() => {
        this.#early = undefined
      })
    this.#early = { watch, over }
  }

  async beginCommand(turn: number): Promise<Call> {
    await this.#early?.over
    if (this.#refusal) throw this.#refusal
    await this.#prepare()
    this.#others.listen()
    try {
      if (!this.#watch && !this.#commands.size) await this.#inherit()
      await this.#look()
      let watch = this.#watch
      if (!watch || (watch.outdated && !this.#commands.size)) {
        watch = new TreeWatch(this.root, this.contents, this.ledger)
        await this.#start(watch)
      }
      const call = this.#open({ turn, listing: watch.listingName })
      this.#commands.add(call)
      return call
    } finally {
      if (!this.#commands.size) this.#others.stop()
    }
  }

  /** Work that makes the next look quicker, and can go on while a command runs. */
  async speedUp(): Promise<void> {
    await this.#watch?.tree.speedUp()
  }

  async beginEdit(turn: number, files: string[]): Promise<Call> {
    await this.#prepare()
    if (this.#commands.size) await this.#look()
    const versions = await this.#observe(turn, this.#pathsOf(turn, files))
    const call = this.#open({ turn, files: versions })
    for (const [path, version] of versions) {
      this.#held.set(path, { version, edits: (this.#held.get(path)?.edits ?? 0) + 1 })
    }
    return call
  }

  async end(call: Call): Promise<void> {
    const paths = call.files?.map(([path]) => path) ?? []
    try {
      await this.#observe(call.turn, paths)
      if (this.#commands.size) await this.#look()
    } finally {
      for (const path of paths) {
        const held = this.#held.get(path)
        if (held && !--held.edits) this.#held.delete(path)
      }
      this.#commands.delete(call)
      if (!this.#commands.size) this.#others.stop()
      clearInterval(this.#beats.get(call))
      this.#beats.delete(call)
      running.delete(this.#keyOf(call.id))
      this.ledger.write({ type: 'ended', id: call.id, at: Date.now(), stored: this.contents.takeAddedBytes() })
    }
  }

  /** Frees the memory and the files that only the next command would use. */
  async rest(): Promise<void> {
    const early = this.#early
    if (early) early.watch.tree.abandoned = true
    await early?.over
    if (!this.busy && lenders.get(this.#checkout) === this) lenders.delete(this.#checkout)
    if (!early && (this.busy || !this.#watch)) return
    this.#watch = undefined
    TreeWatch.removeFiles(this.contents.folder)
  }

  async #prepare(): Promise<void> {
    await this.catchUp()
    if (!this.busy && !this.#early) await makeRoom(this.ledger, this.contents, this.#watch?.tree, this.limits)
  }

  async #start(watch: TreeWatch): Promise<void> {
    this.#watch = undefined
    await watch.start(this.#allowance()).catch((error: unknown) => this.#giveUp(error))
    this.#keep(watch)
  }

  /** Takes the watch of a session that is not using it. That one gets it back in the same way. */
  async #inherit(): Promise<void> {
    const lender = lenders.get(this.#checkout)
    lenders.delete(this.#checkout)
    if (!lender || lender === this) return
    // Where this fails, a first look serves as well.
    await inQueue(lender.contents.folder, async () => {
      const theirs = lender.#watch
      if (!theirs || theirs.outdated || lender.busy || lender.#early) return
      lender.#watch = undefined
      const watch = new TreeWatch(this.root, this.contents, this.ledger)
      await watch.takeOver(theirs)
      this.#keep(watch)
    }).catch(() => {})
  }

  #keep(watch: TreeWatch): void {
    this.#watch = watch
    if (watch.tree.isLarge) lenders.set(this.#checkout, this)
  }

  /** The root, with all that decides which of its files are ignored. */
  get #checkout(): string {
    const { HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, ONEWORKS_HOME } = this.contents.env
    return JSON.stringify([this.root, HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, ONEWORKS_HOME])
  }

  #open(fields: Omit<Call, 'id' | 'at'>): Call {
    const call = { id: randomUUID(), at: Date.now(), ...fields }
    this.ledger.write({ type: 'began', ...call })
    running.add(this.#keyOf(call.id))
    this.#beats.set(call, startHeartbeat(this.contents.folder))
    return call
  }

  async #look(): Promise<void> {
    const turn = [...this.#commands].at(-1)?.turn
    const blame = turn === undefined ? undefined : { turn, held: this.#held, others: this.#others }
    await this.#watch?.look(this.#allowance(), blame).catch((error: unknown) => this.#giveUp(error))
  }

  #giveUp(error: unknown): never {
    this.#watch = undefined
    if (error instanceof OneworksError && error.code === 'limit_exceeded') this.#refusal = error
    throw error
  }

  /** Reads these paths, and records how those that are held have changed. */
  async #observe(turn: number, paths: string[]): Promise<[string, Version | null][]> {
    const versions: [string, Version | null][] = []
    const changes: Change[] = []
    const allowance = this.#allowance()
    for (const path of paths) {
      const after = await this.contents.keepAt(toBytes(this.root), path, allowance)
      const held = this.#held.get(path)
      if (held && !same(held.version, after)) changes.push({ path, before: held.version, after })
      if (held) held.version = after
      versions.push([path, after])
    }
    for (const change of changes) HostWrites.announce(toBytes(this.root), change, this.contents)
    await this.ledger.writeAll(changes, (batch) => ({ type: 'changed', turn, changes: batch }))
    return versions
  }

  /** An edit may replace a link or write through it, and may create the folders on the way. */
  #pathsOf(turn: number, files: string[]): string[] {
    const paths = new Set<string>()
    for (const file of new Set(files.flatMap(spellingsOf))) {
      const names = relative(this.root, file).split(sep)
      if (names[0] === '..' || isAbsolute(names.join(sep)) || names.includes('.git')) {
        const where = names.includes('.git') ? "is one of git's own files" : 'is outside the project'
        this.ledger.write({ type: 'noted', turn, text: `${file} ${where}, so an edit of it stays.` })
        continue
      }
      const path = toBytes(names.join('/'))
      for (const folder of ancestorsOf(path)) if (!statOf(below(toBytes(this.root), folder))) paths.add(folder)
      if (path) paths.add(path)
      const stats = statOf(toBytes(file))
      if (stats?.isFile() && stats.nlink > 1)
        this.ledger.write({ type: 'noted', turn, text: `${file} had hard links, and its other names keep the edit.` })
    }
    return [...paths]
  }

  #allowance(): Allowance {
    return new Allowance(this.limits.fileBytes, this.limits.checkpointBytes)
  }

  #keyOf(id: string): string {
    return join(this.contents.folder, id)
  }
}

/** The real path of a file, which need not exist. For a link, its own path and then those of what it points to. */
function spellingsOf(file: string): string[] {
  const spellings: string[] = []
  for (let path: string | undefined = file; path && spellings.length < 40; ) {
    const own = join(realPath(dirname(path)), basename(path))
    const isLink = ifExists(() => lstatSync(own, { throwIfNoEntry: false }))?.isSymbolicLink()
    spellings.push(isLink ? own : realPath(own))
    path = isLink ? resolve(dirname(own), readlinkSync(own)) : undefined
  }
  return spellings
}

export function realPath(path: string): string {
  return ifExists(() => realpathSync.native(path)) ?? join(realPath(dirname(path)), basename(path))
}
