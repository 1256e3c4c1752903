import type { Restored } from '../../../protocol/changes.js'
import { OneworksError } from '../../../protocol/errors.js'
import { Transcript } from '../../../protocol/transcript.js'
import { fileNotes } from '../../../protocol/view/file-notes.js'
import { count } from '../../../protocol/wording.js'
import { renderChangedFile, renderDiffs } from '../changes.js'
import { Picker } from '../dialogs.js'
import { block, bold, dim } from '../text.js'
import type { Command, Context, Reply } from './command.js'

/** How far back `/rewind` looks for prompts. */
const REWIND_ITEMS = 2000

export const CHANGES: Command[] = [
  {
    name: 'diff',
    argumentHint: '[turn|all]',
    description: 'show what the last turn, or the session, changed',
    async run(argument, { api, controller, view: { columns } }) {
      const { turn, flagged: all } = parse(argument, 'all', '/diff 2, or /diff all')
      const diff = await api.getDiff({ session: controller.requireUsed().session.id, turn, all })
      if (!diff.files.length) return 'No file was changed.'
      const title = `${diff.turn ? `Turn ${diff.turn}` : 'This session'} changed ${count(diff.files.length, 'file')}`
      const files = diff.files.flatMap((file) => [
        '',
        bold(renderChangedFile(file, columns)),
        ...fileNotes(file).flatMap((note) => block(note, columns, dim)),
        ...(file.patch ? renderDiffs([{ path: file.path, patch: file.patch }], columns) : []),
      ])
      return [...block(title, columns, bold), ...files]
    },
  },
  {
    name: 'undo',
    argumentHint: '[turn] [force]',
    description: "take back a turn's changes to files",
    async run(argument, { api, controller }) {
      const { turn, flagged: force } = parse(argument, 'force', '/undo, /undo 2, or /undo force')
      const restored = await api.undo({ session: controller.requireUsed().session.id, turn, force })
      return remainder(restored)
    },
  },
  {
    name: 'redo',
    description: 'take back the last undo',
    async run(_, { api, controller }) {
      return remainder(await api.redo({ session: controller.requireUsed().session.id }))
    },
  },
  {
    name: 'rewind',
    argumentHint: '[force]',
    description: 'go back to an earlier prompt, and edit it',
    run: rewind,
  },
  {
    name: 'apply',
    description: "bring a worktree's changes into the original checkout",
    async run(_, { api, controller }) {
      return remainder(await api.applyWorktree({ session: controller.requireUsed().session.id }))
    },
  },
]

async function rewind(argument: string, { api, controller, view }: Context): Promise<Reply> {
  const { flagged: force } = parse(argument, 'force', '/rewind, or /rewind force')
  const session = controller.requireUsed().session.id
  const { items } = new Transcript((await api.readEvents({ session, limit: REWIND_ITEMS })).events)
  const prompts = items.flatMap((item) =>
    item.kind === 'user' && !item.steered ? { value: item.turnId, label: item.text.slice(0, 300) } : [],
  )
  const turnId = await view.ask(new Picker('Go back to just before which prompt?', prompts.reverse()))
  if (!turnId) return undefined
  const what = await view.ask(
    new Picker('What should go back?', [
      { value: 'both', label: 'The files and the conversation' },
      { value: 'conversation', label: 'Only the conversation' },
      { value: 'files', label: 'Only the files' },
    ] as const),
  )
  if (!what) return undefined
  const { text, attachments, notCovered } = await api.rewind({ session, turnId, what, force })
  view.giveBack(text)
  controller.attachments.push(...attachments)
  return [...notCovered, 'The prompt is in the editor.'].join('\n')
}

/** A turn's number and one flag, which may be written as the commands of the shell take it. */
function parse(argument: string, flag: string, examples: string): { turn?: number; flagged?: true } {
  const words = argument.split(/\s+/).filter((word) => word && word !== '--turn')
  const turn = words.find((word) => /^[1-9]\d*$/.test(word))
  const flagged = words.some((word) => word.replace(/^--/, '') === flag)
  if (words.length > Number(Boolean(turn)) + Number(flagged)) {
    throw new OneworksError('usage', `"${argument}" was not understood.`, `For example: ${examples}`)
  }
  return { ...(turn && { turn: Number(turn) }), ...(flagged && { flagged }) }
}

/** The transcript already says what was restored, to every client. This is what it does not say. */
function remainder({ files, notCovered }: Restored): string | undefined {
  return [...(files.length ? [] : ['No file was changed.']), ...notCovered].join('\n') || undefined
}
