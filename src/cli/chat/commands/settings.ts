import { EFFORT_CHOICES, type EffortChoice, PERMISSION_MODES, type PermissionMode } from '../../../protocol/modes.js'
import { formatTokens, MODE_SUMMARIES } from '../../../protocol/wording.js'
import { Picker } from '../dialogs.js'
import { table } from '../text.js'
import { type Command, type Context, choose, completeFrom } from './command.js'
import { MCP_COMMAND } from './mcp.js'

const MODES = PERMISSION_MODES.map((mode): [PermissionMode, string] => [mode, MODE_SUMMARIES[mode]])
const LEVELS = EFFORT_CHOICES.map((level): [EffortChoice, string] => [
  level,
  level === 'default' ? "the provider's" : '',
])

export const SETTINGS: Command[] = [
  {
    name: 'mode',
    argumentHint: '[mode]',
    description: 'choose what runs without asking',
    getArgumentCompletions: completeFrom(MODES),
    async run(argument, { controller, view }) {
      const question = {
        title: 'What may run without asking?',
        noun: 'a mode',
        choices: MODES,
        current: controller.mode,
      }
      const permissionMode = await choose(argument, view, question)
      if (!permissionMode) return undefined
      await controller.change({ permissionMode })
      return `Mode: ${permissionMode} (${MODE_SUMMARIES[permissionMode]}).`
    },
  },
  {
    name: 'model',
    argumentHint: '[id]',
    description: 'choose the model',
    async run(argument, context) {
      const model = argument || (await pickModel(context))
      if (model) await context.controller.change({ model })
      return `Model: ${context.controller.model ?? "the provider's default"}.`
    },
  },
  {
    name: 'effort',
    argumentHint: '[level]',
    description: 'choose how much the model reasons',
    getArgumentCompletions: completeFrom(LEVELS),
    async run(argument, { controller, view }) {
      const title = 'How much should the model reason?'
      const level = await choose(argument, view, {
        title,
        noun: 'a level',
        choices: LEVELS,
        current: controller.effort,
      })
      if (!level) return undefined
      await controller.change({ effort: level })
      return `Effort: ${level}.`
    },
  },
  {
    name: 'permissions',
    description: 'show the rules and the sandbox',
    async run(_, { api, controller, view }) {
      const { allow, ask, deny, sandbox } = await api.getPermissions({ session: await controller.open() })
      const mode = controller.mode ?? 'default'
      const list = (rules: string[]): string => rules.join('\n') || 'no rules'
      return table(
        [
          ['Mode', `${mode}: ${MODE_SUMMARIES[mode]}`],
          ['Sandbox', `${sandbox.working ? 'on' : 'off'}${sandbox.detail && `: ${sandbox.detail}`}`],
          ['Allow', list(allow)],
          ['Ask', list(ask)],
          ['Deny', list(deny)],
        ],
        view.columns,
      )
    },
  },
  MCP_COMMAND,
]

async function pickModel({ api, controller, view }: Context): Promise<string | undefined> {
  const models = await api.listModels({ cwd: controller.cwd })
  const options = models.map(({ id, name, window }) => ({
    value: id,
    label: id,
    detail: [name !== id && name, window && `${formatTokens(window)} context`].filter(Boolean).join(' · '),
  }))
  const title = models.length ? 'Which model?' : 'The provider lists no models. Type the id of one.'
  const typed = (id: string) => ({ value: id, label: id, detail: 'as typed' })
  return view.ask(new Picker(title, options, { current: controller.model, typed }))
}
