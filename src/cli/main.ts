import { type Command, CommanderError } from 'commander'
import { isCi } from '../platform/ci.js'
import { exitCodeFor, systemCode, toProblem } from '../protocol/errors.js'
import type { Problem, TurnResult } from '../protocol/values.js'
import { printJson, printProblem } from './output.js'
import { createProgram } from './program.js'

const WORD = /^\w[\w-]*$/

export async function main(args: string[]): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) stream.on('error', leaveUnheard)
  try {
    const words = await afterLeadingCwd(args)
    await (await programFor(words)).parseAsync(words, { from: 'user' })
  } catch (error) {
    if (error instanceof CommanderError && /^commander\.(help|version)/.test(error.code)) {
      process.exitCode = error.exitCode && 2
      return
    }
    const problem = await problemOf(error, args)
    printProblem(problem)
    printFailedResult(args, problem)
    process.exitCode = exitCodeFor(problem)
  }
  if (isCi(process.env)) await leaveNothingRunning()
}

/** As with `git -C`, `--cwd <dir>` may stand before a subcommand, which must not become a prompt. */
async function afterLeadingCwd(args: string[]): Promise<string[]> {
  const [flag = '', ...others] = args
  const [cwd, first = '', ...rest] = flag.startsWith('--cwd=') ? [flag.slice('--cwd='.length), ...others] : others
  if (!/^--cwd(=|$)/.test(flag) || !cwd || !WORD.test(first)) return args
  if (!(await isSubcommand(createProgram(first), [first, ...rest]))) return args
  const { enterFolders } = await import('./folders.js')
  enterFolders({ cwd })
  return [first, ...rest]
}

/** A subcommand comes first or not at all. */
async function programFor(args: string[]): Promise<Command> {
  const [first = ''] = args
  if (!WORD.test(first)) return createProgram(args.length > 0 && args.every((arg) => /^(-h|--help)$/.test(arg)))
  const program = createProgram(first)
  await isSubcommand(program, args)
  return program
}

/** Refuses a first word that is nearly one. */
async function isSubcommand(program: Command, [first = '', ...rest]: string[]): Promise<boolean> {
  const commands = ['help', ...program.commands.flatMap((command) => [command.name(), ...command.aliases()])]
  if (!commands.includes(first)) (await import('./typo.js')).refuseTypo(first, commands, rest)
  return commands.includes(first)
}

async function leaveNothingRunning(): Promise<void> {
  const { stopServer } = await import('../client/server-control.js')
  // Such a server also leaves by itself, a few seconds later.
  await stopServer(process.env, { ifUnused: true }).catch(() => {})
}

/** The output cannot be written. A closed pipe is no fault: a reader such as `head` has seen enough. */
function leaveUnheard(error: Error): void {
  if (systemCode(error) === 'EPIPE') process.exit(0)
  printProblem(toProblem(error))
  process.exit(1)
}

async function problemOf(error: unknown, args: string[]): Promise<Problem> {
  if (error instanceof CommanderError) return (await import('./usage-problem.js')).usageProblem(error, args)
  if ((error as NodeJS.ErrnoException | null)?.syscall !== 'uv_cwd') return toProblem(error)
  const hint = 'Change to another folder or, if it was made again, run: cd "$PWD"'
  return { code: 'folder_missing', message: 'The current folder no longer exists.', hint }
}

/** A script that asked for a JSON result gets one even when its flags could not be parsed. */
function printFailedResult(args: string[], error: Problem): void {
  const format = /(?:^|\0)--output-format[\0=](json|stream-json)(?:\0|$)/.exec(args.join('\0'))?.[1]
  const result: TurnResult = {
    sessionId: null,
    status: error.code === 'cancelled' ? 'cancelled' : 'failed',
    text: '',
    usage: null,
    error,
  }
  if (format) printJson(format === 'json' ? result : { type: 'result', ...result })
}
