import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import type { Restored } from '../protocol/changes.js'
import { OneworksError } from '../protocol/errors.js'
import { ancestorsOf, named, toBytes, toText } from './file-names.js'
import type { Ledger, Recorded, Undo } from './ledger.js'
import { due, pause } from './pace.js'
import { realPath } from './recorder.js'
import { type Destination, filesOf, removeDrafts, restore } from './restore.js'
import { planRestore } from './restore-plan.js'
import { type Change, chainsOf, hasBytes, isKept, reversed, same } from './version.js'

export type UndoOptions = { turn?: number; since?: number; paths?: string[]; force?: boolean }
export type Place = Destination & { ledger: Ledger }

const DOUBTS = {
  'moved in': 'A command moved these here from a place that is not covered, so they may be the only copies',
  'after a crash': 'These changed after the server stopped in the middle of a call, so they may be yours',
}

export async function undo(place: Place, options: UndoOptions): Promise<Restored> {
  const { root, contents, ledger } = place
  const { force, since } = options
  const cutOff = ledger.undos.at(-1)
  const finished = cutOff?.midway ? await finish(place, cutOff, force) : undefined
  const chosen = choose(ledger, { ...options, paths: options.paths?.map((path) => within(root, path)) })
  if (finished && (!chosen.length || (options.turn ?? since ?? options.paths) === undefined)) return finished

  await pause()
  const turns = [...new Set(chosen.map(({ turn }) => turn))]
  const notCovered = notesFor(ledger, options, turns[0])
  if (!chosen.length) {
    if (notCovered.length || since !== undefined) return { files: [], notCovered }
    const what = options.paths?.join(', ') ?? (options.turn === undefined ? 'this session' : `turn ${options.turn}`)
    throw new OneworksError(
      'nothing_to_undo',
      `There is no change to undo in ${what}.`,
      'See what changed with `oneworks diff`.',
    )
  }
  if (turns.some((turn) => turn <= ledger.forgotten)) {
    const cause = `The checkpoints up to turn ${ledger.forgotten} were deleted to stay within the size limit.`
    throw new OneworksError('checkpoint_gone', cause, 'Undo a later turn, or use git.')
  }

  const doubted = force ? [] : chosen.filter(({ doubt }) => doubt)
  const pathsWith = (doubt: string): Set<string> =>
    new Set(doubted.filter((one) => one.doubt === doubt).map(({ path }) => path))
  for (const [doubt, cause] of Object.entries(DOUBTS)) {
    const paths = [...pathsWith(doubt)]
    if (paths.length) notCovered.push(`${cause}: ${named(paths)}. Undo with --force to take them back too.`)
  }
  // A change after a crash is merged around, as the person's is. A file that was moved in stays whole.
  const movedIn = pathsWith('moved in')
  const taken = chosen.filter(({ path, doubt }) => force || !(doubt || movedIn.has(path)))
  const wanted = await chainsOf(taken.map(reversed).reverse())
  const unkept: string[] = []
  for (const [path, chain] of wanted) {
    if (due()) await pause()
    const real = chain.filter(({ before, after }) => !same(before, after))
    if (real.every(({ before, after }) => isKept(before) && isKept(after))) continue
    unkept.push(path)
    wanted.delete(path)
  }
  const clash = {
    cause: 'These files have changed since, in a way that clashes with the undo',
    hint: 'Put them right by hand, or undo with --force, which a redo can take back.',
  }
  const { steps, left } = await planRestore(toBytes(root), wanted, contents, { force, clash })
  if (unkept.length) {
    notCovered.push(
      `No copy was kept of these, as they were too large, unreadable or gone from git: ${named(unkept.sort())}.`,
    )
  }
  if (left.length) notCovered.push(leftSentence(left))
  const slow = new Set(taken.filter((one) => one.slow && hasBytes(one.after)).map(({ path }) => path))
  const unsure = slow.size ? steps.map(({ path }) => path).filter((path) => slow.has(path)) : []
  if (unsure.length) {
    notCovered.push(
      `If you saved one of these while a long command ran, that was undone too, and a redo returns it: ${named(unsure)}.`,
    )
  }

  ledger.write({ type: 'planning' })
  await ledger.writeAll(steps, (batch) => ({ type: 'planned', steps: batch }))
  await ledger.writeAll(taken, (batch) => ({ type: 'planned', takes: batch.map(({ number }) => number) }))
  ledger.write({ type: 'undoing', turns, stored: contents.takeAddedBytes() })
  await restore(place, steps, () => ledger.write({ type: 'redone' }))
  ledger.write({ type: 'undone' })
  return { files: [...new Set([...(finished?.files ?? []), ...filesOf(steps)])], notCovered }
}

export async function redo(place: Place): Promise<Restored> {
  const { ledger } = place
  const last = ledger.undos.at(-1)
  if (!last) throw new OneworksError('nothing_to_redo', 'There is no undo to take back.')
  const hint = 'Move them aside or take back your changes to them, then redo again.'
  const { steps, left } = await planAgain(place, last, last.steps.map(reversed), hint)
  const { midway } = last
  ledger.write({ type: 'redoing' })
  await restore(place, steps, () => midway || ledger.write({ type: 'undone' }))
  ledger.write({ type: 'redone' })
  return { files: filesOf(steps), notCovered: left.length ? [leftSentence(left)] : [] }
}

/** Completes an undo that a crash cut off, which is the same as reverting a redo that it cut off. */
async function finish(place: Place, last: Undo, force?: boolean): Promise<Restored> {
  const { ledger } = place
  const hint = 'An earlier undo was cut off. Finish it with --force, or revert it with `oneworks redo`.'
  const { steps, left } = await planAgain(place, last, last.steps, hint, force)
  // What is forced out of the way must be found by a redo, so it gets an undo of its own.
  const planned = new Map(last.steps.map(({ path, before }) => [path, before]))
  const forced = force ? steps.filter(({ path, before }) => !same(before, planned.get(path) ?? null)) : []
  if (forced.length) {
    ledger.write({ type: 'planning' })
    await ledger.writeAll(forced, (batch) => ({ type: 'planned', steps: batch }))
    ledger.write({ type: 'undoing', turns: [], stored: 0 })
  }
  await restore(place, steps, () => {})
  ledger.write({ type: 'undone' })
  await ledger.catchUp()
  return { files: filesOf(last.steps), notCovered: left.length ? [leftSentence(left)] : [] }
}

async function planAgain({ root, contents }: Place, last: Undo, changes: Change[], hint: string, force?: boolean) {
  if (last.midway) removeDrafts(toBytes(root), last.steps)
  const clash = { cause: 'These files have changed since the undo', hint }
  return planRestore(toBytes(root), await chainsOf(changes), contents, { resuming: last.midway, force, clash })
}

/** A path as the ledger spells it. Only the folders of an absolute one are resolved, since a link is a file of its own. */
function within(root: string, path: string): string {
  const full = isAbsolute(path) ? join(realPath(dirname(path)), basename(path)) : resolve(root, path)
  return relative(root, full).split(sep).join('/')
}

/** By default, the last turn that has changes left. Those in doubt are offered once, and then wait for `force`. */
function choose(ledger: Ledger, { turn, since, paths, force }: UndoOptions): Recorded[] {
  const live = ledger.changes.filter(({ undone }) => !undone)
  const names = new Set(paths)
  const isNamed = ({ path }: Change): boolean =>
    !paths || ['', path, ...ancestorsOf(path)].some((at) => names.has(toText(at)))
  const offered = new Set(force ? [] : ledger.undos.flatMap(({ turns }) => turns))
  const doubted = new Set(
    live.filter((one) => one.doubt && offered.has(one.turn)).map((one) => `${one.turn}/${one.path}`),
  )
  const latest = turn ?? live.findLast((one) => isNamed(one) && !doubted.has(`${one.turn}/${one.path}`))?.turn
  const inTurns = live.filter((change) => (since === undefined ? change.turn === latest : change.turn >= since))
  if (!paths) return inTurns
  // A folder that came or went with the named files goes with the last of them.
  const above = (changes: Change[]): Set<string> => new Set(changes.flatMap(({ path }) => ancestorsOf(path)))
  const isFile = ({ before, after }: Change): boolean => hasBytes(before) || hasBytes(after)
  const [reached, needed] = [
    above(inTurns.filter(isNamed)),
    above(inTurns.filter((one) => !isNamed(one) && isFile(one))),
  ]
  return inTurns.filter((one) => isNamed(one) || (reached.has(one.path) && (!needed.has(one.path) || !one.after)))
}

/** Without a turn, the notes of later turns count too: what they did is still there, and may be what the person means. */
function notesFor(ledger: Ledger, { turn, since, paths }: UndoOptions, first: number | undefined): string[] {
  if (paths) return []
  const from = since ?? turn ?? first ?? Math.max(0, ...ledger.notes.keys())
  const notes = [...ledger.notes].filter(([at]) => at >= from && at <= (turn ?? Infinity))
  return [...new Set(notes.flatMap(([, texts]) => [...texts]))]
}

export function leftSentence(paths: string[]): string {
  return `These could not be replaced without a loss, and stay as they are: ${named([...new Set(paths)])}.`
}
