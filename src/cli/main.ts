import { CommanderError } from 'commander'
import { exitCodeFor, systemCode, toProblem } from '../protocol/errors.js'
import type { Problem, TurnResult } from '../protocol/values.js'
import { printJson, printProblem } from './output.js'
import { createProgram } from './program.js'

export async function main(args: string[]): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) stream.on('error', leaveQuietly)
  try {
    await createProgram().parseAsync(args, { from: 'user' })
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
}

/** A reader such as `head` has seen enough. */
function leaveQuietly(error: Error): void {
  if (systemCode(error) !== 'EPIPE') throw error
  process.exit(0)
}

function usageProblem(error: CommanderError): Problem {
  return { code: 'usage', message: error.message.replace(/^error: /, ''), hint: 'See `oneworks --help`.' }
}

/** A script that asked for a JSON result gets one even when its flags could not be parsed. */
function printFailedResult(args: string[], error: Problem): void {
  const format = /(?:^|\0)--output-format[\0=](json|stream-json)(?:\0|$)/.exec(args.join('\0'))?.[1]
  const result: TurnResult = { sessionId: null, status: 'failed', text: '', usage: null, error }
  if (format) printJson(format === 'json' ? result : { type: 'result', ...result })
}
