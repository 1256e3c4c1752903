import { MODE_CYCLE } from '../../../protocol/wording.js'
import { table } from '../text.js'
import { CHANGES } from './changes.js'
import type { Command } from './command.js'
import { JOBS } from './jobs.js'
import { SESSIONS } from './sessions.js'
import { SETTINGS } from './settings.js'
import { TURNS } from './turns.js'

const KEYS: [string, string][] = [
  ['Enter', 'send; during a turn, steer it'],
  ['Ctrl-Q', 'send once the running turn has ended'],
  ['Ctrl-J, \\ Enter', 'new line'],
  ['@', 'name a file'],
  ['!command', 'run a command yourself'],
  ['Up, Down', 'earlier prompts'],
  ['Tab', 'complete a command or a path'],
  ['Shift-Tab', `next mode: ${MODE_CYCLE.join(', ')}`],
  ['Ctrl-O', 'show the whole of what was shortened'],
  ['Ctrl-G', 'write the prompt in $EDITOR'],
  ['Ctrl-R', 'try a failed turn again'],
  ['Ctrl-C, Esc', 'cancel the turn; a second Ctrl-C leaves'],
]

/** Of those that start alike, Enter runs the first: what changes files comes after what does not. */
export const COMMANDS: Command[] = [
  {
    name: 'help',
    description: 'list the commands and keys',
    async run(_, { controller, view: { columns } }) {
      const own = COMMANDS.map(({ name, argumentHint = '', description }): [string, string] => [
        `/${name} ${argumentHint}`.trimEnd(),
        description,
      ])
      const expanded = controller.promptCommands.map(({ name, kind }): [string, string] => [`/${name}`, `a ${kind}`])
      return [...table([...own, ...expanded], columns), '', ...table(KEYS, columns)]
    },
  },
  ...SETTINGS,
  ...SESSIONS,
  ...TURNS,
  JOBS,
  ...CHANGES,
  {
    name: 'exit',
    description: 'leave, as Ctrl-D does; a running turn goes on',
    run: async (_, { leave }) => void leave(),
  },
]
