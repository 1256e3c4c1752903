import type { Answer, Request } from '../events.js'

export type Approval = Extract<Request, { kind: 'approval' }>
export type Decision = Extract<Answer, { decision: unknown }>

/** Every choice that an approval can have, in the order in which they are shown. */
export const CHOICE_IDS = ['once', 'session', 'project', 'deny', 'acceptEdits', 'auto'] as const
export type ChoiceId = (typeof CHOICE_IDS)[number]
export type ApprovalChoice = { id: ChoiceId; label: string; answer: Decision }

const LABELS: Record<ChoiceId, string> = {
  once: 'Allow once',
  session: 'Allow for this session',
  project: 'Always allow in this project',
  deny: 'Deny',
  acceptEdits: 'Allow all edits in this session',
  auto: 'Allow, and switch to auto mode',
}

/** What a lasting choice remembers unless the person edits it. Whatever offers such a choice has to show them. */
export function offeredRules({ suggested, remember }: Approval): string[] {
  return suggested?.length ? suggested : remember
}

/** The choices that fit a request. Bind keys to their ids, never to their places: not every request has them all. */
export function approvalChoices(request: Approval, rules = offeredRules(request)): ApprovalChoice[] {
  return CHOICE_IDS.flatMap((id) => {
    const answer = answerFor(id, request, rules)
    return answer ? { id, label: LABELS[id], answer } : []
  })
}

/** A denial, with the person's words for the model if there are any. */
export function denial(reason = ''): Decision {
  return { decision: 'deny', scope: 'once', ...(reason.trim() && { reason: reason.trim() }) }
}

function answerFor(id: ChoiceId, { remember, modes }: Approval, rules: string[]): Decision | undefined {
  switch (id) {
    case 'once':
      return { decision: 'allow', scope: 'once' }
    case 'deny':
      return denial()
    case 'session':
    case 'project': {
      const replaced = JSON.stringify(rules) !== JSON.stringify(remember)
      return rules.length ? { decision: 'allow', scope: id, ...(replaced && { rules }) } : undefined
    }
    default:
      return modes?.includes(id) ? { decision: 'allow', scope: 'once', mode: id } : undefined
  }
}
