import type { Command } from '../exec/command.js'
import { scrubHint } from '../exec/environment.js'
import type { Rights } from '../permissions/rights.js'
import { waitFor } from '../platform/abort.js'
import { OneworksError } from '../protocol/errors.js'
import type { ToolCall } from '../protocol/events.js'
import { LIMITS } from '../protocol/limits.js'
import { commandOptions } from './inputs.js'
import { LiveOutput } from './live-output.js'
import type { Action, HostTool, ToolContext, ToolOffer, ToolResult } from './tool.js'

export const RUN_COMMANDS: ToolOffer = {
  name: 'run_commands',
  description:
    'Run Bash lines in the working folder, with no terminal and no input. The entries run side by side, each in a new shell: join steps that depend on each other with &&. You get each exit code and the start and end of the output. Nothing is killed for taking long: what outlasts the wait goes on as a job, for the jobs tool.',
  inputSchema: {
    type: 'object',
    properties: {
      commands: { type: 'array', items: { type: 'string' } },
      background: { type: 'boolean', description: 'Start them as jobs, as for a server or a watcher.' },
      wait_seconds: { type: 'number', description: 'How long to wait for them, in place of the usual time.' },
      more_rights: {
        type: 'boolean',
        description: 'Ask the user to let them run outside the sandbox. Only after the sandbox blocked them.',
      },
    },
    required: ['commands'],
  },
}

/** What the model gets of one command's output, and of all those of a call. */
const REPLY_CHARACTERS = { each: 7000, all: 18_000 }
/** Long enough to see that a job failed to start. */
const BACKGROUND_WAIT_SECONDS = 0.5
const WANTS_A_PERSON =
  /not a (tty|terminal)|no tty|\/dev\/tty|terminal is required|terminal prompts disabled|could not read (Username|Password)|Inappropriate ioctl|is not (to|from) a terminal|requires a terminal|EOF when reading a line/i
const OWN_TEMP = "This /tmp is the sandbox's own. The user cannot see it, and it is deleted when the session stops."

type Report = { line: string; failed: boolean; output: string; reply: string }

export const runCommands: HostTool = (call, context) => {
  const { length } = call.subjects
  if (length === 0) throw new OneworksError('usage', 'No command was given. Send {"commands": ["…"]}.')
  if (length > LIMITS.commandsInACall)
    throw new OneworksError('usage', `One call takes at most ${LIMITS.commandsInACall} commands.`)
  const { moreRights } = commandOptions(call.input)
  return commandsAction(call, context, [], moreRights ? 'The model asks to run it outside the sandbox.' : undefined)
}

/** `done` are the commands of the call that have already run. */
function commandsAction(call: ToolCall, context: ToolContext, done: Report[], needsMore?: string): Action {
  return {
    call,
    needsMore,
    soFar: done.length ? resultOf(done, false, true) : undefined,
    beyondRules: needsMore !== undefined && call.subjects.some((line) => context.shell.blockedThoughAllowed.has(line)),
    writes: (rights) => (isReadOnly(rights) ? undefined : 'tree'),
    async perform(rights) {
      const commands = await run(call, context, rights)
      // A read-only try has had no effect, so what was blocked can be run again with more rights.
      const again = isReadOnly(rights) && !context.signal.aborted ? commands.filter(({ exit }) => exit?.blocked) : []
      await Promise.all(again.map((command) => context.shell.kill(command, true)))
      const room = Math.min(REPLY_CHARACTERS.each, REPLY_CHARACTERS.all / (done.length + commands.length))
      const finished = commands.filter((command) => !again.includes(command))
      const [{ background }, confined] = [commandOptions(call.input), rights?.reach === 'confined']
      const reports = [...done, ...finished.map((command) => report(command, context, { room, background, confined }))]
      if (!again[0]) return resultOf(reports, context.signal.aborted)
      const rest = { ...call, subjects: again.map(({ line }) => line) }
      return commandsAction(rest, context, reports, again[0].exit?.blocked?.detail)
    },
  }
}

/** Returns when each command has ended or has been waited for long enough. */
async function run(call: ToolCall, context: ToolContext, rights: Rights | null): Promise<Command[]> {
  const { shell, cwd, signal } = context
  const { background, waitSeconds } = commandOptions(call.input)
  const env = await context.commandEnvironment(rights?.reach ?? 'open')
  const live = new LiveOutput(
    (text) => context.record({ type: 'tool.output', callId: call.callId, text }),
    call.subjects.length > 1,
  )
  const seconds = background ? BACKGROUND_WAIT_SECONDS : (waitSeconds ?? context.commandWaitSeconds)
  const outcomes = await Promise.allSettled(
    call.subjects.map(async (line) => {
      signal.throwIfAborted()
      const command = await shell.start(line, { cwd, env, background }, rights)
      const show = (text: string): void => live.add(line, text)
      command.on('output', show)
      await waitFor(command.exited, seconds * 1000, signal, context.impatient())
      if (signal.aborted) await shell.kill(command)
      command.off('output', show)
      return command
    }),
  )
  const commands = outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []))
  const undone = isReadOnly(rights) && commands.some(({ exit }) => exit?.blocked)
  live.end(undone ? '[That was only a try in the sandbox. It needed more rights, and has had no effect.]\n' : '')
  const failure = outcomes.find((outcome) => outcome.status === 'rejected')
  if (!failure) return commands
  await Promise.all(commands.map((command) => shell.kill(command)))
  throw failure.reason
}

function report(
  command: Command,
  context: ToolContext,
  { room, background, confined }: { room: number; background: boolean; confined: boolean },
): Report {
  const { line, exit, output } = command
  const { shell } = context
  const job = !command.killed && (!exit || command.lingers || background) ? shell.makeJob(command) : undefined
  const excerpt = output.excerpt(room)
  const remarks = [
    command.killed && 'It was stopped before it had finished.',
    job && !exit && `It is still running, as job ${job.id}.`,
    job && exit && command.lingers && `What it put in the background is still running, as job ${job.id}.`,
    ...explain(command, excerpt, context.scrubbed),
  ].filter(Boolean)
  const rest = excerpt.length > room && `The jobs tool reads the rest, under the id ${shell.save(command)}.`
  const inTemp = confined && process.platform === 'linux' && /(?<![\w./-])\/tmp\b/.test(line) && OWN_TEMP
  const code = exit && !command.killed && `[exit code ${exit.code}]`
  const bracketed = (notes: unknown[]): string[] => notes.filter(Boolean).map((note) => `[${note}]`)
  return {
    line,
    failed: Boolean(exit?.code || exit?.blocked),
    output: joinLines([exit?.code ? code : '', output.text, ...bracketed(remarks)]),
    reply: joinLines([code, excerpt, ...bracketed([...remarks, rest, inTemp])]),
  }
}

/** Why a command that has ended did not do what was meant, where that can be told. */
export function explain({ line, exit }: Command, output: string, scrubbed: string[]): string[] {
  if (exit?.blocked) {
    return [
      `The sandbox blocked it, so do not take it for a success: ${exit.blocked.detail} To ask the user for more, run it again with more_rights.`,
    ]
  }
  if (!exit?.code) return []
  const wantsAPerson = WANTS_A_PERSON.test(output)
    ? 'It wants a terminal or a password, and commands have neither. Use its non-interactive options, or ask the user to run it.'
    : undefined
  return [wantsAPerson ?? scrubHint(scrubbed, line, output) ?? []].flat()
}

function resultOf(reports: Report[], interrupted: boolean, labelled = reports.length > 1): ToolResult {
  const all = (field: 'output' | 'reply'): string =>
    joinLines(reports.flatMap((report) => [labelled && `── ${report.line}`, report[field]]))
  const status = interrupted ? 'interrupted' : reports.some(({ failed }) => failed) ? 'failed' : 'completed'
  return { status, output: all('output'), reply: all('reply') }
}

function isReadOnly(rights: Rights | null): boolean {
  return rights?.reach === 'confined' && !rights.write
}

function joinLines(parts: (string | false | undefined)[]): string {
  const texts = parts.filter((part): part is string => Boolean(part))
  return texts.map((text, index) => (index === texts.length - 1 || text.endsWith('\n') ? text : `${text}\n`)).join('')
}
