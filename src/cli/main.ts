import { type Command, CommanderError } from 'commander'
import { isCi } from '../platform/ci.js'
import { exitCodeFor, systemCode, toProblem } from '../protocol/errors.js'
import type { Problem, TurnResult } from '../protocol/values.js'
import { printJson, printProblem } from './output.js'
import { createProgram } from './program.js'

export async function main(args: string[]): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) stream.on('error', leaveQuietly)
  try {
    await (await programFor(args)).parseAsync(args, { from: 'user' })
  } catch (error) {
    if (error instanceof CommanderError && /^commander\.(help|version)/.test(error.code)) {
      process.exitCode = error.exitCode && 2
      return
    }
    const problem = error instanceof CommanderError ? usageProblem(error) : toProblem(error)
    printProblem(problem)
    printFailedResult(args, problem)
    process.exitCode = exitCodeFor(problem)
  }
  if (isCi(process.env)) await leaveNothingRunning()
}

/** A subcommand comes first or not at all. */
async function programFor(args: string[]): Promise<Command> {
  const [first = ''] = args
  if (!/^[\w][\w-]*$/.test(first))
    return createProgram(args.length > 0 && args.every((arg) => /^(-h|--help)$/.test(arg)))
  const program = createProgram()
  const commands = ['help', ...program.commands.flatMap((command) => [command.name(), ...command.aliases()])]
  if (!commands.includes(first)) (await import('./typo.js')).refuseTypo(first, commands)
  return program
}

async function leaveNothingRunning(): Promise<void> {
  const { stopServer } = await import('../client/server-control.js')
  // Such a server also leaves by itself, a few seconds later.
  await stopServer(process.env, { ifUnused: true }).catch(() => {})
}

/** A reader such as `head` has seen enough. */
function leaveQuietly(error: Error): void {
  if (systemCode(error) !== 'EPIPE') throw error
  process.exit(0)
}

function usageProblem(error: CommanderError): Problem {
  const dash = error.code === 'commander.unknownOption' ? ' A prompt that starts with a dash goes after --.' : ''
  return { code: 'usage', message: error.message.replace(/^error: /, ''), hint: `See \`oneworks --help\`.${dash}` }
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
