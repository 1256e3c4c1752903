import { OneworksError } from '../../../protocol/errors.js'
import { canRetry, PLAN_MODES } from '../../../protocol/view/next-step.js'
import { count, MODE_SUMMARIES } from '../../../protocol/wording.js'
import { type Command, choose, completeFrom, required } from './command.js'

const MODES = PLAN_MODES.map((mode): [typeof mode, string] => [mode, MODE_SUMMARIES[mode]])

export const TURNS: Command[] = [
  {
    name: 'attach',
    argumentHint: '<file>',
    description: 'send a text file or an image with the next prompt',
    async run(argument, { controller }) {
      const path = required(argument, 'file', '/attach screenshot.png')
      // Terminals quote or escape the path of a dropped file.
      await controller.attach([path.replace(/^(["'])(.*)\1$/, '$2').replaceAll('\\ ', ' ')])
      return undefined
    },
  },
  {
    name: 'queue',
    argumentHint: '<prompt>',
    description: 'send a prompt once the running turn has ended',
    async run(text, { queue }) {
      queue(required(text, 'prompt', '/queue Now write the tests'))
      return undefined
    },
  },
  {
    name: 'unqueue',
    description: 'withdraw the prompts that are waiting',
    async run(_, { api, controller }) {
      const { session, transcript } = controller.requireUsed()
      const turnIds = [...transcript.queued.keys()]
      for (const turnId of turnIds) await api.cancelTurn({ session: session.id, turnId, ifQueued: true })
      return `Withdrew ${count(turnIds.length, 'prompt')}.`
    },
  },
  {
    name: 'retry',
    description: 'try a failed turn again',
    async run(_, { api, controller, view }) {
      if (controller.used && canRetry(controller.used.transcript))
        await api.retryTurn({ session: await controller.open(), timeoutSeconds: controller.timeoutSeconds })
      else view.hint = 'There is no failed turn to try again.'
      return undefined
    },
  },
  {
    name: 'approve',
    argumentHint: '[mode]',
    description: 'leave plan mode and carry out the plan',
    getArgumentCompletions: completeFrom(MODES),
    async run(argument, { api, controller, view }) {
      const { session } = controller.requireUsed()
      if (session.permissionMode !== 'plan') {
        throw new OneworksError('usage', 'The session is not in plan mode.', 'Ask for a plan after /mode plan.')
      }
      const question = { title: 'Carry out the plan in which mode?', noun: 'a mode for a plan', choices: MODES }
      const permissionMode = await choose(argument, view, question)
      if (permissionMode)
        await api.approvePlan({ session: session.id, permissionMode, timeoutSeconds: controller.timeoutSeconds })
      return undefined
    },
  },
  {
    name: 'compact',
    argumentHint: '[focus]',
    description: 'shorten what the model remembers',
    async run(focus, { api, controller }) {
      await api.compactSession({ session: controller.requireUsed().session.id, focus: focus || undefined })
      return undefined
    },
  },
]
