import type { ToolCall } from '../protocol/events.js'
import { actsOf } from './acts.js'
import { placesOf } from './places.js'
import type { PolicyContext, Word } from './vocabulary.js'

/** No argument makes these write a file or run another program. */
const ALWAYS = /^(cat|head|tail|[ef]?grep|wc|cut|tr|nl|diff|cmp|ls|stat|du|pwd|cd|echo|true|which|realpath|readlink)$/
/** For each of these, the arguments that do. */
const UNLESS = new Map([
  ['rg', /^(--pre|--hostname-bin)/],
  ['find', /^-(delete|exec|ok|fprint|fls)/],
  ['git', /^--(ou|ext)/],
])
const GIT_LOOKS = /^(status|log|diff|show|blame|ls-files|rev-parse)$/

/** Whether a command plainly changes no file, so that it needs no checkpoint. No permission rests on this. */
export function onlyLooks(call: ToolCall, context: PolicyContext): boolean {
  if (call.kind !== 'execute') return false
  return actsOf(call, placesOf(context)).every((act) => act.on === 'read' || (act.on === 'execute' && looks(act.words)))
}

function looks([first, ...args]: Word[]): boolean {
  const program = first?.value ?? ''
  if (ALWAYS.test(program)) return true
  const writes = UNLESS.get(program)
  if (!writes || (program === 'git' && !GIT_LOOKS.test(args[0]?.value ?? ''))) return false
  return args.every(({ value }) => value !== undefined && !writes.test(value))
}
