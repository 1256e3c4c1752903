import { join } from 'node:path'
import { JsonLines } from './json-lines.js'
import { due, pause } from './pace.js'
import type { Change, Version } from './version.js'

export type Noticed = Change & {
  /** Why the change might hold something of the person's. Only `force` takes such a change back. */
  doubt?: 'moved in' | 'after a crash'
  /** Its command ran for so long that the person may well have saved the file meanwhile. */
  slow?: true
}
export type Recorded = Noticed & { number: number; turn: number; undone: boolean }

/** An edit has the `files` as they were, and a command the name of the `listing` of the tree as it was. */
export type Call = { id: string; turn: number; at: number; files?: [string, Version | null][]; listing?: string }

export type Undo = {
  /** What it does to the disk. */
  steps: Change[]
  /** The numbers of the changes that it takes back. */
  takes: number[]
  turns: number[]
  /** The latest turn at the time, with which it is forgotten. */
  during: number
  /** It, or its redo, was begun and not finished. */
  midway: boolean
}

type Line =
  | ({ type: 'began' } & Call)
  | { type: 'ended'; id: string; at: number; stored: number }
  | { type: 'changed'; turn: number; changes: Noticed[] }
  | { type: 'made'; ignored: string[] }
  | { type: 'noted'; turn: number; text: string }
  | { type: 'planned'; steps?: Change[]; takes?: number[] }
  | { type: 'planning' }
  | { type: 'undoing'; turns: number[]; stored: number }
  | { type: 'undone' | 'redoing' | 'redone' }
  | { type: 'swept'; forgotten: number; left: number }

/** All that a session's checkpoints know, as a fold over one file. It changes only by `write` and then `catchUp`. */
export class Ledger {
  readonly changes: Recorded[] = []
  readonly notes = new Map<number, Set<string>>()
  readonly unended = new Map<string, Call>()
  /** The last one is the first to be redone. */
  undos: Undo[] = []
  readonly madeIgnored = new Set<string>()
  /** When calls ran. */
  readonly periods: [from: number, to: number][] = []
  storedBytes = 0
  /** The contents of turns up to this one have been deleted, to make room. */
  forgotten = 0
  latestTurn = 0
  #plan: Pick<Undo, 'steps' | 'takes'> = { steps: [], takes: [] }
  readonly #lines: JsonLines<Line>

  constructor(folder: string) {
    this.#lines = new JsonLines(join(folder, 'ledger.jsonl'))
  }

  write(line: Line): void {
    this.#lines.append(line)
  }

  writeAll<Item>(items: Item[], lineOf: (items: Item[]) => Line): Promise<void> {
    return this.#lines.appendAll(items, lineOf)
  }

  /** Starts a ledger under `folder` with these changes, and the notes of their turns. */
  async copyTo(folder: string, changes: Recorded[], storedBytes: number): Promise<void> {
    const copy = new Ledger(folder)
    for (const turn of new Set(changes.map((change) => change.turn))) {
      const own = changes.filter((change) => change.turn === turn)
      await copy.writeAll(own, (batch) => ({ type: 'changed', turn, changes: batch }))
      for (const text of this.notes.get(turn) ?? []) copy.write({ type: 'noted', turn, text })
      if (due()) await pause()
    }
    if (changes.length) copy.write({ type: 'swept', forgotten: this.forgotten, left: storedBytes })
  }

  async catchUp(): Promise<void> {
    while (this.readOn()) if (due()) await pause()
  }

  /** False at the end. */
  readOn(): boolean {
    const lines = this.#lines.next()
    for (const line of lines ?? []) this.#fold(line)
    return lines !== undefined
  }

  #fold(line: Line): void {
    const last = this.undos.at(-1)
    switch (line.type) {
      case 'began':
        this.unended.set(line.id, line)
        this.latestTurn = Math.max(this.latestTurn, line.turn)
        break
      case 'ended':
        this.periods.push([this.unended.get(line.id)?.at ?? line.at, line.at])
        this.unended.delete(line.id)
        this.storedBytes += line.stored
        break
      case 'changed':
        // A spread would give objects that take several times as long to go through.
        for (const { path, before, after, doubt, slow } of line.changes) {
          const number = this.changes.length
          this.changes.push({ path, before, after, doubt, slow, number, turn: line.turn, undone: false })
        }
        break
      case 'made':
        for (const path of line.ignored) this.madeIgnored.add(path)
        break
      case 'noted':
        this.notes.set(line.turn, (this.notes.get(line.turn) ?? new Set<string>()).add(line.text))
        break
      case 'planning':
        this.#plan = { steps: [], takes: [] }
        break
      case 'planned':
        this.#plan.steps.push(...(line.steps ?? []))
        this.#plan.takes.push(...(line.takes ?? []))
        break
      case 'undoing':
        if (last) last.midway = false
        this.undos.push({ ...this.#plan, turns: line.turns, during: this.latestTurn, midway: true })
        this.#mark(this.#plan.takes, true)
        this.storedBytes += line.stored
        break
      case 'undone':
      case 'redoing':
        if (last) last.midway = line.type === 'redoing'
        break
      case 'redone':
        this.#mark(this.undos.pop()?.takes ?? [], false)
        break
      case 'swept':
        this.forgotten = line.forgotten
        this.storedBytes = line.left
        this.undos = this.undos.filter((undo) => undo.during > line.forgotten)
    }
  }

  #mark(numbers: number[], undone: boolean): void {
    for (const number of numbers) {
      const change = this.changes[number]
      if (change) change.undone = undone
    }
  }
}
