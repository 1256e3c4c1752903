import { connectApi } from '../../client/connection.js'
import type { Restored } from '../../protocol/changes.js'
import { OneworksError } from '../../protocol/errors.js'
import { Transcript } from '../../protocol/transcript.js'
import { count } from '../../protocol/wording.js'
import type { JsonFlag } from '../flags.js'
import { printJson, printLine, printNote } from '../output.js'
import { unifiedDiff } from '../unified-diff.js'

type TurnFlags = JsonFlag & { turn?: number; force?: true }

const api = connectApi(process.env)
const target = (session: string): { session: string; cwd: string } => ({ session, cwd: process.cwd() })

export async function diff(session: string, { turn, all, json }: TurnFlags & { all?: true }): Promise<void> {
  const changes = await api.getDiff({ ...target(session), turn, all })
  if (json) printJson(changes)
  else if (changes.files.length === 0) printNote('No file was changed.')
  else for (const file of changes.files) process.stdout.write(unifiedDiff(file))
}

export async function undo(session: string, flags: TurnFlags & { file?: string[] }): Promise<void> {
  const { turn, force, file: paths } = flags
  report('Took back', await api.undo({ ...target(session), turn, force, paths }), flags)
}

export async function redo(session: string, flags: JsonFlag): Promise<void> {
  report('Brought back', await api.redo(target(session)), flags)
}

export async function apply(session: string, flags: JsonFlag): Promise<void> {
  report('Applied', await api.applyWorktree(target(session)), flags)
}

/** Stdout gets the prompt alone, so that it can be edited and piped back in. */
export async function rewind(session: string, flags: TurnFlags & { only?: 'files' | 'conversation' }): Promise<void> {
  const { turn, force, only: what = 'both' } = flags
  const turnId = await turnIdOf(session, turn)
  const rewound = await api.rewind({ ...target(session), turnId, what, force })
  if (flags.json) return printJson(rewound)
  if (what !== 'conversation') summarise('Took back', rewound)
  if (rewound.forkId) printNote(`The later conversation is kept, as the session ${rewound.forkId.slice(0, 8)}.`)
  printLine(rewound.text)
}

async function turnIdOf(session: string, turn: number | undefined): Promise<string> {
  const { events } = await api.readEvents(target(session))
  const kept = new Set(new Transcript(events).items.map(({ seq }) => seq))
  const turns = events.filter((event) => event.type === 'turn.started').filter(({ seq }) => kept.has(seq))
  // An imported turn, or one from an earlier release, has no number but its place.
  const prompt = turns.findLast(({ number, action }, index) => (turn ? (number ?? index + 1) === turn : !action))
  if (prompt) return prompt.turnId
  const message = `This session has ${turn ? `no turn ${turn}` : 'had no turn yet'}.`
  throw new OneworksError('usage', message, `\`oneworks show ${session}\` prints its turns.`)
}

function report(action: string, restored: Restored, { json }: JsonFlag): void {
  if (json) printJson(restored)
  else {
    if (restored.files.length) printLine(restored.files.join('\n'))
    summarise(action, restored)
  }
}

function summarise(action: string, { files, notCovered }: Restored): void {
  printNote(files.length ? `${action} the changes to ${count(files.length, 'file')}.` : 'No file was changed.')
  for (const sentence of notCovered) printNote(sentence, 'yellow')
}
