import type { AgentEvent } from '../cline/connection.js'
import { routeSecrets } from '../cline/launch/route.js'
import { guardMentions } from '../cline/mentions.js'
import { mayInline } from '../permissions/policy.js'
import { withTextFiles } from '../platform/attachments.js'
import { isDistinctive, Secrets } from '../platform/secrets.js'
import { OneworksError, toProblem } from '../protocol/errors.js'
import { notice } from '../protocol/notice.js'
import type { Item } from '../protocol/transcript.js'
import type { Problem } from '../protocol/values.js'
import { account } from './account.js'
import { Approvals } from './approvals.js'
import type { LiveSession } from './live-session.js'
import { Memory } from './memory.js'
import type { Plan } from './plan.js'
import type { Services } from './services.js'
import type { Turn } from './turn.js'

const PLANNING =
  '<session_notice>You are in plan mode. Read, search and think, then propose a plan. Change nothing: edits will be refused.</session_notice>'
const PLANNING_OVER = '<session_notice>Plan mode has ended. You may edit files and run commands again.</session_notice>'

/** Sends one prompt to a connected session and waits for the answer. It throws when the turn fails. */
export async function exchange(services: Services, live: LiveSession, plan: Plan, turn: Turn): Promise<void> {
  const blocked = await live.hook('UserPromptSubmit', { prompt: turn.submission.text }, turn)
  if (blocked) throw new OneworksError('hook_blocked', `A hook blocked the prompt: ${blocked}`)
  const approvals = new Approvals(services, live, plan, turn)
  turn.approvals = approvals
  const prompt = await compose(services, live, plan, turn, approvals)
  turn.signal.throwIfAborted()

  let hooks: Promise<unknown> = Promise.resolve()
  const emit = (event: AgentEvent): void => {
    live.settleMcp()
    const tool = event.type === 'tool.ended' && turn.transcript.openTools.find(({ callId }) => callId === event.callId)
    turn.hear(event)
    if (!tool || event.status === 'rejected') return
    const call = { toolCallId: tool.callId, toolName: tool.name, toolInput: tool.input }
    const input = { ...call, toolResponse: event.output, isError: event.status !== 'completed' }
    hooks = hooks.then(() => live.hook('PostToolUse', input, turn)).catch(services.logFault)
  }
  turn.watch(plan.settings.sessions)
  try {
    await live.prompt(
      prompt,
      { emit, approve: (call) => approvals.approve(call), countRequest: () => turn.countRequest() },
      turn,
    )
  } catch (error) {
    throw OneworksError.from(withCause(toProblem(error), turn.providerFailure))
  }
  const lastAssistantMessage = turn.reply()
  if (!lastAssistantMessage.trim() && !turn.transcript.items.some(({ kind }) => kind === 'tool')) {
    const empty = {
      code: 'empty_turn',
      message: 'Cline ended the turn with no text and no tool call.',
      hint: 'Send the prompt again.',
    }
    throw OneworksError.from(turn.providerFailure ?? empty)
  }
  await hooks
  const last = turn.transcript.items.findLast(({ kind }) => kind === 'assistant')
  await live.hook('Stop', { lastAssistantMessage: last?.text ?? '' }, turn)
}

/** Cline's errors have the provider's words but no HTTP status. The relay saw the status. */
function withCause(problem: Problem, failure: Problem | undefined): Problem {
  if (problem.code !== 'cline_error' || !failure) return problem
  return problem.message.includes(failure.message)
    ? failure
    : { ...failure, message: `${failure.message}: ${problem.message}` }
}

async function compose(
  services: Services,
  live: LiveSession,
  plan: Plan,
  turn: Turn,
  approvals: Approvals,
): Promise<string> {
  const { text, attachments, options } = turn.submission
  const memory = new Memory(services, live.sessionId)
  const lost = await screened(memory.lostItems(), live, turn)
  if (lost.length) {
    turn.record(
      notice(
        'info',
        'context_restored',
        'Cline had not saved all of the interrupted turn, so it is sent along with this prompt.',
      ),
    )
  }
  live.toldOfPlanning ??= wasToldOfPlanning(memory)
  const planning = options.permissionMode === 'plan'
  const modeNotice = planning ? PLANNING : live.toldOfPlanning ? PLANNING_OVER : ''
  live.toldOfPlanning = planning

  const whole = [
    lost.length ? account(lost) : '',
    withTextFiles(text, attachments) || 'See the attached image.',
    modeNotice,
  ]
  const keyless = new Secrets(routeSecrets(plan.launch.route).filter(isDistinctive)).redact(
    whole.filter(Boolean).join('\n\n'),
  )
  const context = approvals.context()
  const { prompt, withheld } = guardMentions(keyless, context.cwd, (path) => mayInline(path, context))
  if (withheld.length) {
    turn.record(
      notice(
        'info',
        'mention_withheld',
        `Not sent with the prompt, because reading it is denied or needs approval: ${withheld.join(', ')}.`,
      ),
    )
  }
  return prompt
}

/** A crash may have come before the hook saw a prompt, so one that got no answer is put to it now. */
async function screened(items: Item[], live: LiveSession, turn: Turn): Promise<Item[]> {
  const kept: Item[] = []
  for (const [index, item] of items.entries()) {
    const unanswered = item.kind === 'user' && (items[index + 1]?.kind ?? 'user') === 'user'
    if (!unanswered || !(await live.hook('UserPromptSubmit', { prompt: item.text }, turn))) kept.push(item)
  }
  return kept
}

function wasToldOfPlanning(memory: Memory): boolean {
  const texts = memory
    .messages()
    .flatMap(({ content }) => (content as { text?: string }[]).map((block) => block.text ?? ''))
  const last = texts.findLast((text) => text.includes(PLANNING) || text.includes(PLANNING_OVER))
  return last?.includes(PLANNING) ?? false
}
