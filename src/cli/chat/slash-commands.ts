import type { SlashCommand } from '@earendil-works/pi-tui'
import { OneworksError } from '../../protocol/errors.js'
import { PERMISSION_MODES, type PermissionMode } from '../../protocol/modes.js'
import type { Controller } from './controller.js'
import { count } from './text.js'

/** Returns what to tell the user. */
type Command = SlashCommand & { run(argument: string, controller: Controller): string | Promise<string> }

const MODES: Record<PermissionMode, string> = {
  default: 'ask before edits and commands',
  auto: 'edit and run commands inside the project, in a sandbox',
  acceptEdits: 'edit the project without asking',
  plan: 'read only',
  dontAsk: 'approve whatever no rule denies',
  bypassPermissions: 'the same as dontAsk',
}
const KEYS: [string, string][] = [
  ['Enter', 'send, or queue behind the running turn'],
  ['Ctrl-J, \\ Enter', 'new line'],
  ['Up, Down', 'earlier prompts'],
  ['Tab', 'complete a command or a path'],
  ['Shift-Tab', 'next mode: default, acceptEdits, plan'],
  ['Ctrl-C, Esc', 'cancel the turn; a second Ctrl-C leaves'],
]

const table = (rows: [string, string][]): string => rows.map(([name, text]) => name.padEnd(19) + text).join('\n')

export const COMMANDS: Command[] = [
  {
    name: 'mode',
    argumentHint: '[mode]',
    description: 'show or change what runs without asking',
    getArgumentCompletions: (start) =>
      PERMISSION_MODES.filter((mode) => mode.startsWith(start) && mode !== start).map((mode) => ({
        value: mode,
        label: mode,
        description: MODES[mode],
      })),
    async run(name, controller) {
      if (!name)
        return `The mode is ${controller.mode}. Change it with /mode and one of:\n${table(Object.entries(MODES))}`
      const permissionMode = PERMISSION_MODES.find((mode) => mode.toLowerCase() === name.toLowerCase())
      if (!permissionMode) {
        throw new OneworksError('usage', `"${name}" is not a mode.`, `Choose from ${PERMISSION_MODES.join(', ')}.`)
      }
      await controller.change({ permissionMode })
      return `Mode: ${permissionMode} (${MODES[permissionMode]}).`
    },
  },
  {
    name: 'model',
    argumentHint: '[id]',
    description: 'show or change the model',
    async run(model, controller) {
      if (model) await controller.change({ model })
      return `Model: ${controller.model ?? "the provider's default"}.`
    },
  },
  {
    name: 'name',
    argumentHint: '<name>',
    description: 'name the session, for --resume',
    async run(name, controller) {
      if (!name) throw new OneworksError('usage', 'No name was given.', 'For example: /name login-bug')
      await controller.change({ name })
      return `Name: ${name}.`
    },
  },
  {
    name: 'attach',
    argumentHint: '<file>',
    description: 'send a text file or an image with the next prompt',
    async run(path, controller) {
      if (!path) throw new OneworksError('usage', 'No file was given.', 'For example: /attach screenshot.png')
      // Terminals quote or escape the path of a dropped file.
      await controller.attach([path.replace(/^(["'])(.*)\1$/, '$2').replaceAll('\\ ', ' ')])
      return ''
    },
  },
  {
    name: 'unqueue',
    description: 'withdraw the prompts that are waiting',
    run: async (_, controller) => `Withdrew ${count(await controller.withdrawQueued(), 'prompt')}.`,
  },
  {
    name: 'web',
    description: 'continue in the browser',
    run: async (_, controller) => `Open this address, which works once:\n${await controller.webAddress()}`,
  },
  {
    name: 'help',
    description: 'list the commands and keys',
    run() {
      const commands = [...COMMANDS, EXIT].map(({ name, argumentHint = '', description = '' }): [string, string] => [
        `/${name} ${argumentHint}`,
        description,
      ])
      return `${table(commands)}\n\n${table(KEYS)}`
    },
  },
]

export const EXIT: SlashCommand = { name: 'exit', description: 'leave, as Ctrl-D does; a running turn goes on' }

/** Undefined for a prompt, which may well begin with a path such as /etc/hosts. */
export function parseCommand(line: string): { name: string; argument: string } | undefined {
  const [, name, argument = ''] = /^\/([a-z]+)(?: +(.*))?$/.exec(line) ?? []
  return name ? { name, argument } : undefined
}

export async function runCommand(name: string, argument: string, controller: Controller): Promise<string> {
  const command = COMMANDS.find((command) => command.name === name)
  if (!command) throw new OneworksError('usage', `/${name} is not a command.`, '/help lists them.')
  return command.run(argument, controller)
}
