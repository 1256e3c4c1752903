import type { Command, CommanderError } from 'commander'
import type { Problem } from '../protocol/values.js'
import { createProgram } from './program.js'

/** Commander's complaint, with the next step for the mistake that most likely caused it. */
export function usageProblem(error: CommanderError, args: string[]): Problem {
  const program = createProgram()
  const path = commandPath(program, args)
  const help = `See \`${['oneworks', ...path, '--help'].join(' ')}\`.`
  const advice = path.length ? forCommand(error) : forPrompt(error, program, args)
  return { code: 'usage', message: error.message.replace(/^error: /, ''), hint: advice ? `${advice} ${help}` : help }
}

function commandPath(parent: Command, [word = '', ...rest]: string[]): string[] {
  const command = parent.commands.find((child) => [child.name(), ...child.aliases()].includes(word))
  return command ? [word, ...commandPath(command, rest)] : []
}

function forCommand({ code }: CommanderError): string | undefined {
  return code === 'commander.excessArguments' ? 'Quote a prompt, or a value that has spaces.' : undefined
}

function forPrompt({ code, message }: CommanderError, program: Command, args: string[]): string | undefined {
  if (code !== 'commander.unknownOption') return undefined
  const late = args.find((word) => commandPath(program, [word]).length)
  if (late) return `A command comes first, and its flags after it: oneworks ${late} …`
  if (message.includes("'--json'")) return 'For a JSON result, give --output-format json.'
  if (/'(-c|-r|--continue)'/.test(message)) return 'To continue a session, give --resume.'
  return 'A prompt that starts with a dash goes after --.'
}
