import type * as acp from '@agentclientprotocol/sdk'
import type { Input } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import { EFFORT_CHOICES, EFFORTS, PERMISSION_MODES, type PermissionMode } from '../protocol/modes.js'
import type { Model, Session, SessionOptions } from '../protocol/values.js'
import { MODE_SUMMARIES } from '../protocol/wording.js'

export type Choices = Pick<SessionOptions, 'model' | 'effort' | 'permissionMode'>
export type Settings = Pick<Session, 'model' | 'effort' | 'permissionMode'>

const DEFAULT = 'default'
const MODE_NAMES: Record<PermissionMode, string> = {
  default: 'Ask first',
  acceptEdits: 'Accept edits',
  auto: 'Auto',
  plan: 'Plan',
  dontAsk: "Don't ask",
  bypassPermissions: 'Bypass permissions',
}
const MODES = PERMISSION_MODES.map((id) => ({ id, name: MODE_NAMES[id], description: MODE_SUMMARIES[id] }))

export function modesOf({ permissionMode }: Settings): acp.SessionModeState {
  return { currentModeId: permissionMode, availableModes: MODES }
}

export function configOptionsOf(
  { permissionMode, model, effort }: Settings,
  models: Model[],
): acp.SessionConfigOption[] {
  const select = (
    id: string,
    name: string,
    category: string,
    currentValue: string,
    options: acp.SessionConfigSelectOption[],
  ) => ({ type: 'select', id, name, category, currentValue, options }) as const
  const providersOwn = { value: DEFAULT, name: "The provider's default" }
  const listed = models.map(({ id, name }) => ({ value: id, name }))
  const current = !model ? [providersOwn] : models.some(({ id }) => id === model) ? [] : [{ value: model, name: model }]
  return [
    select(
      'mode',
      'Mode',
      'mode',
      permissionMode,
      MODES.map(({ id, ...words }) => ({ value: id, ...words })),
    ),
    select('model', 'Model', 'model', model ?? DEFAULT, [...current, ...listed]),
    select('effort', 'Effort', 'thought_level', effort ?? DEFAULT, [
      providersOwn,
      ...EFFORTS.map((value) => ({ value, name: value })),
    ]),
  ]
}

/** The change that an editor's choice stands for. Any model id is taken: not every provider lists its models. */
export function changeFor(option: string, value: string): Omit<Input<'updateSession'>, 'session'> {
  if (option === 'model') return value === DEFAULT ? {} : { model: value }
  if (option === 'mode') return { permissionMode: oneOf(PERMISSION_MODES, value, 'mode') }
  oneOf(['mode', 'model', 'effort'], option, 'option')
  return { effort: oneOf(EFFORT_CHOICES, value, 'effort') }
}

export function oneOf<T extends string>(choices: readonly T[], value: string, noun: string): T {
  const found = choices.find((choice) => choice === value)
  if (found) return found
  throw new OneworksError('usage', `There is no ${noun} "${value}".`, `Choose from ${choices.join(', ')}.`)
}
