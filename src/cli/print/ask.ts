import { createInterface } from 'node:readline/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { harmless } from '../../platform/terminal-text.js'
import type { Answer, AuthMethod, Request } from '../../protocol/events.js'
import {
  type Approval,
  approvalChoices,
  CHOICE_IDS,
  denial,
  offeredRules,
} from '../../protocol/view/approval-choices.js'
import { printNote } from '../output.js'

/** A key that comes sooner than this after a request, or after another such key, was meant for something else. */
const REACTION_MS = 400
const CTRL_C = 3
const LETTERS: Record<string, string> = { y: 'once', n: 'deny' }

/** Sub-agents can ask side by side, and there is one terminal. */
let asking: Promise<unknown> = Promise.resolve()

/** Asks the person at the terminal. Undefined when they press Ctrl-C or Ctrl-D, or `closed` aborts. */
export function askAtTerminal(request: Request, closed: AbortSignal): Promise<Answer | undefined> {
  const answer = asking.then(() => (closed.aborted ? undefined : ask(request, closed)))
  asking = answer.catch(() => {})
  return answer
}

export async function chooseMethod(methods: AuthMethod[], signal: AbortSignal): Promise<string | undefined> {
  const { isCancel, select } = await import('@clack/prompts')
  const options = methods.map(({ id, name }) => ({ value: id, label: harmless(name) }))
  const choice = await select({ message: 'How do you want to sign in?', options, signal, output: process.stderr })
  return isCancel(choice) ? undefined : choice
}

async function ask(request: Request, closed: AbortSignal): Promise<Answer | undefined> {
  if (request.kind === 'sign-in') {
    const methodId = await chooseMethod(request.methods, closed)
    return methodId === undefined ? undefined : { methodId }
  }
  if (request.kind === 'approval') showApproval(request)
  else printNote(request.question, 'bold')
  if (!(await dropTypedAhead(closed))) return undefined
  if (request.kind === 'approval') return decide(request, closed)
  for (const [index, option] of request.options.entries()) printNote(`  ${index + 1}  ${option}`, 'reset')
  const text = await readLine('Choose and press Enter, or type your own answer: ', closed)
  return text === undefined ? undefined : { text: (/^\d+$/.test(text) && request.options[Number(text) - 1]) || text }
}

function showApproval({ call, reason, agent, sandboxRemedy }: Approval): void {
  printNote(`${agent ? `Sub-agent ${agent}: ` : ''}${call.name} needs your approval. ${reason}`, 'bold')
  const details = call.diffs?.length ? call.diffs.map(({ path, patch }) => `${path}\n${patch}`) : call.subjects
  printNote(details.join('\n') || JSON.stringify(call.input, null, 2), 'cyan')
  if (sandboxRemedy) printNote(`Commands ask because the sandbox does not work here. ${sandboxRemedy}`, 'yellow')
}

/** The keys are those of the chat. Only a line that is a key and nothing else chooses, so no sentence can approve. */
async function decide(request: Approval, closed: AbortSignal): Promise<Answer | undefined> {
  for (let rules = offeredRules(request); ; ) {
    const choices = approvalChoices(request, rules)
    for (const { id, label } of choices) printNote(`  ${CHOICE_IDS.indexOf(id) + 1}  ${label}`, 'reset')
    if (rules.length) printNote(`  e  Edit what 2 and 3 allow: ${rules.join(', ')}`, 'reset')
    const line = await readLine('Choose and press Enter, or say what to do instead: ', closed)
    if (line === undefined) return undefined
    const key = line.toLowerCase()
    if (!/^[\deyn]$/.test(key)) return denial(line)
    const chosen = choices.find(({ id }) => id === (LETTERS[key] ?? CHOICE_IDS[Number(key) - 1]))
    if (chosen) return chosen.answer
    if (key !== 'e' || !rules.length) printNote('That is not one of the choices here.', 'yellow')
    else {
      const edited: string[] = []
      for (const rule of rules) {
        const text = await readLine('Rule: ', closed, harmless(rule))
        if (text === undefined) return undefined
        edited.push(text)
      }
      rules = edited
    }
  }
}

/** Reads and forgets keys until there is a pause in them. False if one was Ctrl-C, or the request closed. */
async function dropTypedAhead(closed: AbortSignal): Promise<boolean> {
  const { stdin } = process
  let [typed, interrupted] = [true, false]
  const onKeys = (keys: Buffer): void => {
    typed = true
    interrupted ||= Buffer.from(keys).includes(CTRL_C)
  }
  stdin.setRawMode(true).on('data', onKeys).resume()
  while (typed && !interrupted && !closed.aborted) {
    typed = false
    await sleep(REACTION_MS)
  }
  stdin.off('data', onKeys).pause().setRawMode(false)
  return !interrupted && !closed.aborted
}

/** The next line that is not empty. */
async function readLine(prompt: string, closed: AbortSignal, start = ''): Promise<string | undefined> {
  const reader = createInterface({ input: process.stdin, output: process.stderr, prompt, signal: closed })
  reader.prompt()
  reader.write(start)
  try {
    for await (const line of reader) {
      if (line.trim()) return line.trim()
      reader.prompt()
    }
    process.stderr.write('\n')
    return undefined
  } finally {
    reader.close()
  }
}
