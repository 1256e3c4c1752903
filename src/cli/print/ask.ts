import { isCancel, select } from '@clack/prompts'
import { harmless } from '../../platform/terminal-text.js'
import type { Answer, AuthMethod, Request } from '../../protocol/events.js'
import { printNote } from '../output.js'

type Decision = Extract<Answer, { decision: unknown }>

/** Asks the person at the terminal. Undefined when they press Ctrl-C, or `signal` aborts. */
export async function askAtTerminal(request: Request, signal: AbortSignal): Promise<Answer | undefined> {
  if (request.kind === 'sign-in') {
    const methodId = await chooseMethod(request.methods, signal)
    return methodId === undefined ? undefined : { methodId }
  }
  if (request.kind === 'question') return undefined
  const { call, reason, remember } = request
  printNote(`${call.name} needs your approval. ${reason}`, 'bold')
  const details = call.diffs?.length ? call.diffs.map(({ path, patch }) => `${path}\n${patch}`) : call.subjects
  printNote(details.join('\n') || JSON.stringify(call.input, null, 2), 'cyan')
  const scopes = remember.length ? (['session', 'project'] as const) : []
  // Deny comes first, so that an Enter typed ahead approves nothing.
  const options: { label: string; value: Decision; hint?: string }[] = [
    { label: 'Deny', value: { decision: 'deny' } },
    { label: 'Allow once', value: { decision: 'allow' } },
    ...scopes.map((scope) => ({
      label: `Allow for this ${scope}`,
      value: { decision: 'allow' as const, scope },
      hint: harmless(remember.join(', ')),
    })),
  ]
  const answer = await select<Decision>({ message: 'Run it?', options, signal, output: process.stderr })
  return isCancel(answer) ? undefined : answer
}

export async function chooseMethod(methods: AuthMethod[], signal: AbortSignal): Promise<string | undefined> {
  const options = methods.map(({ id, name }) => ({ value: id, label: harmless(name) }))
  const choice = await select({ message: 'How do you want to sign in?', options, signal, output: process.stderr })
  return isCancel(choice) ? undefined : choice
}
