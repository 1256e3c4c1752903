import { existsSync } from 'node:fs'
import { realFolder } from '../platform/project.js'
import type { Env } from '../protocol/api.js'
import type { ChangedFile, Diff, Restored } from '../protocol/changes.js'
import { OneworksError, toProblem } from '../protocol/errors.js'
import { isSessionsOwn } from './authorship.js'
import { Contents } from './contents.js'
import { Ledger } from './ledger.js'
import { inQueue } from './pace.js'
import { Recorder } from './recorder.js'
import { type BeforeWrite, filesOf } from './restore.js'
import { review } from './review.js'
import { LIMITS, type Limits } from './room.js'
import { type Place, redo, type UndoOptions, undo } from './undo.js'

/** After this long without a call, the state of the tree is dropped from memory. */
const REST_AFTER_MS = 10 * 60_000

/**
 * What a session and its sub-agents did to the files under `root`, and the way back. All that it knows is under
 * `folder`, so a new instance carries on where another stopped, or crashed.
 */
export class Checkpoints {
  readonly #place: Place
  readonly #recorder: Recorder
  #restTimer: NodeJS.Timeout | undefined
  #recorded: Promise<void> | undefined

  constructor({ folder, root, env, limits = LIMITS }: { folder: string; root: string; env: Env; limits?: Limits }) {
    const real = realFolder(root)
    const place = { root: real, contents: new Contents(folder, env, real), ledger: new Ledger(folder) }
    this.#place = place
    this.#recorder = new Recorder(place.root, place.contents, place.ledger, limits)
  }

  /**
   * Records what `work` does to these files, or anywhere in the tree. Calls may overlap. A checkpoint that cannot be
   * taken never stops the work: it is named when the turn is undone.
   */
  async around<T>(turn: number, scope: { files: string[] } | 'tree', work: () => Promise<T>): Promise<T> {
    const recorder = this.#recorder
    const missed = (error: unknown): undefined => {
      const what = scope === 'tree' ? 'a command' : `an edit of ${scope.files.join(', ')}`
      this.note(turn, `No checkpoint could be taken for ${what}: ${toProblem(error).message}`)
    }
    const call = await this.#queued(() =>
      scope === 'tree' ? recorder.beginCommand(turn) : recorder.beginEdit(turn, scope.files),
    ).catch(missed)
    try {
      const result = work()
      if (scope === 'tree') this.#queued(() => recorder.speedUp()).catch(() => {})
      return await result
    } finally {
      this.#recorded = call && this.#queued(() => recorder.end(call)).catch(missed)
      // In a large tree, the look after a command goes on while the model reads the result.
      if (scope !== 'tree' || !recorder.looksSlowly) await this.#recorded
      this.#restLater()
    }
  }

  /** Settles once the calls that have returned are in the ledger, which `madeBySession` reads without waiting. */
  async settled(): Promise<void> {
    await this.#recorded
  }

  /** Takes the first look at a large checkout in the background. Only a command waits for it, and `rest` ends it. */
  prepare(): void {
    this.#restLater()
    this.#queued(() => this.#recorder.lookEarly()).catch(() => {})
  }

  /** Adds a sentence to what an undo of this turn names as not covered. */
  note(turn: number, notCovered: string): void {
    try {
      this.#place.ledger.write({ type: 'noted', turn, text: notCovered })
    } catch {
      // The disk is refusing, and the work that this is about must go on.
    }
  }

  /** The files that a turn changed, less what has been undone. */
  changes(turn: number): Promise<ChangedFile[]> {
    return this.#withLedger(async () =>
      (await this.#review(turn, false)).map(({ path, status, added, removed }) => ({ path, status, added, removed })),
    )
  }

  /** The paths that this turn and later ones changed, less what has been undone. */
  changedSince(turn: number): Promise<string[]> {
    return this.#withLedger(async () => {
      const changes = this.#place.ledger.changes.filter((change) => !change.undone && change.turn >= turn)
      return [...new Set(filesOf(changes))]
    })
  }

  /** By default, of the last turn that has changed files. */
  diff({ turn, all }: { turn?: number; all?: boolean }): Promise<Diff> {
    return this.#withLedger(async () => {
      if (all) return { turn: null, files: await this.#review(undefined, true) }
      if (turn !== undefined) return { turn, files: await this.#review(turn, true) }
      for (const turn of [...new Set(this.#place.ledger.changes.map((change) => change.turn))].reverse()) {
        const files = await this.#review(turn, true)
        if (files.length) return { turn, files }
      }
      return { turn: null, files: [] }
    })
  }

  /** Takes back one turn, by default the last that has changes left, or all turns `since` one. A clash changes nothing. */
  undo(options: UndoOptions, beforeWrite?: BeforeWrite): Promise<Restored> {
    return this.#whenIdle(() => undo({ ...this.#place, beforeWrite }, options))
  }

  redo(beforeWrite?: BeforeWrite): Promise<Restored> {
    return this.#whenIdle(() => redo({ ...this.#place, beforeWrite }))
  }

  /** Gives a fork the changes of the turns before `turn`, to show and to undo. The two share the bytes on disk. */
  copyTo(folder: string, turn: number): Promise<void> {
    return this.#withLedger(async () => {
      const { ledger, contents } = this.#place
      const changes = ledger.changes.filter((one) => !one.undone && one.turn < turn && one.turn > ledger.forgotten)
      const ids = changes.flatMap(({ before, after }) => [before?.id ?? '', after?.id ?? ''])
      await ledger.copyTo(folder, changes, await contents.shareWith(folder, new Set(ids)))
    })
  }

  /** Whether the session created this file or folder, which may be ignored, and nobody else has added to it. */
  madeBySession(path: string): boolean {
    try {
      return isSessionsOwn(this.#place, path)
    } catch {
      return false
    }
  }

  /** Frees the memory and scratch files that only a next command would use. The instance stays usable. */
  rest(): Promise<void> {
    clearTimeout(this.#restTimer)
    return this.#queued(() => this.#recorder.rest()).catch(() => {})
  }

  #restLater(): void {
    clearTimeout(this.#restTimer)
    this.#restTimer = setTimeout(() => void this.rest(), REST_AFTER_MS).unref()
  }

  #review(turn: number | undefined, withPatches: boolean): Promise<Diff['files']> {
    const { ledger, contents } = this.#place
    const changes = ledger.changes.filter((change) => !change.undone && (turn ?? change.turn) === change.turn)
    return review(changes, contents, withPatches)
  }

  /** All instances for one folder share the queue. */
  #queued<T>(task: () => Promise<T>): Promise<T> {
    return inQueue(this.#place.contents.folder, task)
  }

  #withLedger<T>(task: () => Promise<T>): Promise<T> {
    return this.#queued(async () => {
      await this.#recorder.catchUp()
      return task()
    })
  }

  #whenIdle(task: () => Promise<Restored>): Promise<Restored> {
    return this.#withLedger(() => {
      const { root, ledger } = this.#place
      if (!existsSync(root)) throw new OneworksError('folder_missing', `The folder ${root} is gone.`)
      if (!ledger.unended.size) return task()
      throw new OneworksError('session_busy', 'The agent is changing files.', 'Wait for the turn to end, or stop it.')
    })
  }
}
