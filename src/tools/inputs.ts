import * as z from 'zod'
import { shellLine } from '../config/shell-words.js'

// Cline forgives many spellings of a tool's input. Each reader here gives nothing for a shape that it does not know.

const PATH_KEYS = ['files', 'paths', 'file_paths', 'path', 'file_path', 'filePath']

/** Where an input mixes spellings, Cline reads one of them. All are listed, so the one that it reads is judged. */
export function readPaths(input: unknown, depth = 0): string[] {
  if (typeof input === 'string') return [input]
  if (typeof input !== 'object' || input === null || depth > 2) return []
  const inner = Array.isArray(input) ? input : PATH_KEYS.map((key) => (input as Record<string, unknown>)[key])
  return inner.flatMap((value) => readPaths(value, depth + 1))
}

const oneOrMany = <T>(one: z.ZodType<T>): z.ZodType<T[]> => z.union([z.array(one), one.transform((value) => [value])])

const Queries = z.union([
  z.object({ queries: oneOrMany(z.string()) }).transform(({ queries }) => queries),
  oneOrMany(z.string()),
])
export const searchQueries = (input: unknown): string[] => Queries.safeParse(input).data ?? []

const Fetch = z.object({ url: z.string(), from: z.coerce.number().int().min(0).nullish().catch(null) })
const Fetches = z.object({ requests: z.array(Fetch) })
export const fetchRequests = (input: unknown): z.infer<typeof Fetch>[] => Fetches.safeParse(input).data?.requests ?? []

const Skill = z.object({ skill: z.string() }).transform(({ skill }) => [skill])
export const skillNames = (input: unknown): string[] => Skill.safeParse(input).data ?? []

const Task = z.object({ task: z.string().min(1), systemPrompt: z.string().nullish(), name: z.string().nullish() })
const Tasks: z.ZodType<z.infer<typeof Task>[]> = z.union([
  z.object({ agents: z.array(Task).min(1) }).transform(({ agents }) => agents),
  Task.transform((task) => [task]),
  z.object({ prompt: z.string().min(1) }).transform(({ prompt }) => [{ task: prompt }]),
])
export const delegations = (input: unknown): z.infer<typeof Task>[] => Tasks.safeParse(input).data ?? []

const Question = z.object({ question: z.string() }).transform(({ question }) => [question])
export const questions = (input: unknown): string[] => Question.safeParse(input).data ?? []

/** A wait. The longest is what a timer can count. */
export const Seconds = z.coerce
  .number()
  .positive()
  .transform((seconds) => Math.min(seconds, 2_000_000))
  .optional()
  .catch(undefined)
const Flag = z
  .unknown()
  .optional()
  .transform((value) => value === true || value === 'true')
const CommandOptions = z.object({ background: Flag, wait_seconds: Seconds, more_rights: Flag })

export function commandOptions(input: unknown): { background: boolean; waitSeconds?: number; moreRights: boolean } {
  const { background = false, wait_seconds, more_rights = false } = CommandOptions.safeParse(input).data ?? {}
  return { background, waitSeconds: wait_seconds, moreRights: more_rights }
}

const Program = z.object({ command: z.string().min(1), args: z.array(z.string()).optional() })
type Command = string | z.infer<typeof Program>

/** In Cline's order of preference. */
const Commands: z.ZodType<Command[]> = z.union([
  z.object({ commands: oneOrMany(z.union([z.string(), Program])) }).transform(({ commands }) => commands),
  oneOrMany(Program),
  z.object({ command: z.string() }).transform(({ command }) => [command]),
  z.object({ cmd: z.string() }).transform(({ cmd }) => [cmd]),
  oneOrMany(z.string()),
])

const HEREDOC = /(?<!<)<<-?\s*(?:"([^"]+)"|'([^']+)'|([\w./-]+))/

/**
 * One shell line for each process that Cline starts. A program with `args` skips the shell, so its words are quoted;
 * without `args` it is a shell line. Cline joins a here-document that the model split over several entries.
 */
export function commandLines(input: unknown): string[] {
  const commands = Commands.safeParse(input).data ?? []
  const lines: string[] = []
  for (let first = 0; first < commands.length; first++) {
    const command = commands[first] as Command
    if (typeof command !== 'string') {
      lines.push(command.args ? shellLine([command.command, ...command.args]) : command.command)
      continue
    }
    const last = heredocEnd(commands, first, HEREDOC.exec(command)?.slice(1).find(Boolean))
    lines.push(commands.slice(first, last + 1).join('\n'))
    first = last
  }
  return lines
}

function heredocEnd(commands: Command[], first: number, delimiter: string | undefined): number {
  for (let index = first + 1; delimiter; index++) {
    const command = commands[index]
    if (typeof command !== 'string') break
    if (command.trim() === delimiter) return index
  }
  return first
}
