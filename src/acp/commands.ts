import { randomUUID } from 'node:crypto'
import type * as acp from '@agentclientprotocol/sdk'
import type { Api } from '../protocol/api.js'
import type { Restored } from '../protocol/changes.js'
import { OneworksError } from '../protocol/errors.js'
import type { PromptCommand } from '../protocol/values.js'
import { fileNotes } from '../protocol/view/file-notes.js'
import { PLAN_MODES } from '../protocol/view/next-step.js'
import { count } from '../protocol/wording.js'
import { oneOf } from './settings.js'
import { diffContent, fenced } from './tool-calls.js'
import { said } from './updates.js'

type Call = { api: Api; session: string; checkout: string; argument: string }
/** It either starts a turn, or answers by itself. */
type Command = { description: string; hint?: string } & (
  | { start(call: Call): Promise<{ turnId: string }> }
  | { answer(call: Call): Promise<acp.SessionUpdate[]> }
)

/** Named as in the chat. */
const COMMANDS: Record<string, Command> = {
  compact: {
    description: 'Shorten what the model remembers',
    hint: 'what the summary should keep',
    start: ({ api, session, argument }) => api.compactSession({ session, focus: argument || undefined }),
  },
  retry: {
    description: 'Send the last prompt again, after its turn failed',
    start: ({ api, session }) => api.retryTurn({ session }),
  },
  approve: {
    description: 'Leave plan mode, and carry out the plan',
    hint: PLAN_MODES.join(', '),
    start: ({ api, session, argument }) =>
      api.approvePlan({ session, permissionMode: oneOf(PLAN_MODES, argument || 'default', 'mode') }),
  },
  diff: { description: 'Show what the last turn, or the session, changed', hint: 'a turn, or all', answer: showDiff },
  undo: {
    description: "Take back a turn's changes to files",
    hint: 'a turn, force, or both',
    async answer({ api, session, argument }) {
      const { turn, flagged: force } = parse(argument, 'force')
      return describe('Took back', await api.undo({ session, turn, force }))
    },
  },
  redo: {
    description: 'Take back the last undo',
    answer: async ({ api, session }) => describe('Brought back', await api.redo({ session })),
  },
}

/** One of ours. Any other prompt goes to the host, which expands the project's workflows and skills. */
export function commandIn(text: string): { command: Command; argument: string } | undefined {
  const [, name = '', argument = ''] = /^\/(\S+)(.*)$/s.exec(text.trim()) ?? []
  return Object.hasOwn(COMMANDS, name) ? { command: COMMANDS[name] as Command, argument: argument.trim() } : undefined
}

export function availableCommands(projects: PromptCommand[]): acp.AvailableCommand[] {
  return [
    ...Object.entries(COMMANDS).map(([name, { description, hint }]) => ({
      name,
      description,
      ...(hint && { input: { hint } }),
    })),
    ...projects
      .filter(({ name }) => !Object.hasOwn(COMMANDS, name))
      .map(({ name, description, kind }) => ({
        name,
        description,
        input: { hint: kind === 'prompt' ? 'its arguments' : 'more for the model to know' },
      })),
  ]
}

async function showDiff({ api, session, checkout, argument }: Call): Promise<acp.SessionUpdate[]> {
  const { turn, flagged: all } = parse(argument, 'all')
  const diff = await api.getDiff({ session, turn, all })
  if (diff.files.length === 0) return said('No file was changed.')
  const title = `${diff.turn ? `Turn ${diff.turn}` : 'This session'} changed ${count(diff.files.length, 'file')}`
  const content = diff.files.flatMap(({ path, patch }) => (patch ? diffContent({ path, patch }, checkout) : []))
  const lines = diff.files.map((file) => [`${file.path} +${file.added} −${file.removed}`, ...fileNotes(file)].join(' '))
  return [
    { sessionUpdate: 'tool_call', toolCallId: randomUUID(), kind: 'edit', status: 'completed', title, content },
    ...said(fenced(lines.join('\n'))),
  ]
}

function parse(argument: string, flag: string): { turn?: number; flagged?: true } {
  const [whole, turn, flagged] = new RegExp(`^([1-9]\\d{0,8})?\\s*(${flag})?$`).exec(argument) ?? []
  if (whole === undefined)
    throw new OneworksError('usage', `"${argument}" was not understood.`, `Give a turn's number, or "${flag}".`)
  return { turn: turn ? Number(turn) : undefined, flagged: flagged ? true : undefined }
}

function describe(action: string, { files, notCovered }: Restored): acp.SessionUpdate[] {
  const done = `${action} the changes to ${count(files.length, 'file')}:\n${fenced(files.join('\n'))}`
  return said([files.length ? done : 'No file was changed.', ...notCovered].join('\n\n'))
}
