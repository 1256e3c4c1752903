import { connectApi } from '../../client/connection.js'
import { promptedTurn } from '../../client/turn.js'
import { repositoryRoot } from '../../platform/project.js'
import { OneworksError } from '../../protocol/errors.js'
import type { TurnResult } from '../../protocol/values.js'
import type { RunFlags } from '../flags.js'
import { modeIn, openSession } from '../open-session.js'
import { printJson, printLine, printNote } from '../output.js'
import { onInterrupt } from './interrupt.js'
import { personAtTerminal, printResult, showTurn } from './printed-turn.js'

export const NO_PROMPT = 'There is no prompt.'

/** `typed` is how much of the text came as arguments, and not through a pipe. */
export type Prompt = { text: string; typed: number }

export async function print(prompt: Prompt, flags: RunFlags): Promise<void> {
  const scripted = flags.inputFormat === 'stream-json'
  const attachments = flags.attach ? (await import('../attachments.js')).readUploads(flags.attach) : []
  if (!prompt.text.trim() && !scripted && attachments.length === 0) {
    throw new OneworksError(
      'usage',
      NO_PROMPT,
      'Give one as an argument or on stdin: oneworks -p "Fix the failing test"',
    )
  }
  const api = connectApi(process.env)
  const interrupted = onInterrupt()
  const { id, cwd, project, worktree } = await openSession(api, { ...flags, print: true })
  if ((flags.resume || flags.fork) && project !== repositoryRoot(process.cwd())) {
    printNote(`This session belongs to another project, and runs in ${cwd}.`, 'yellow')
  } else if (worktree) printNote(`Working in ${cwd}. \`oneworks apply ${id.slice(0, 8)}\` brings the changes back.`)
  const input = { ...prompt, session: id, attachments, timeoutSeconds: flags.timeout, permissionMode: modeIn(flags) }
  interrupted.throwIfAborted()
  if (scripted) {
    const prompted = await (await import('./script.js')).followScript(api, input, flags.outputFormat, interrupted)
    // An empty session would only clutter the list.
    if (!prompted && !flags.resume && !flags.fork && !flags.name) await api.removeSession({ session: id })
    return
  }
  // A question would hold up a turn that was meant to run by itself.
  if (flags.background) return announce(id, (await api.sendPrompt({ ...input, questions: false })).turnId, flags)
  const respond = personAtTerminal()
  const turn = promptedTurn(api, { ...input, unattended: !respond })
  printResult(await showTurn(api, turn, flags.outputFormat, { respond, cancel: interrupted }), flags.outputFormat)
}

/** `status` speaks of the command, which has done its job. `oneworks wait` gives the turn's own. */
function announce(sessionId: string, turnId: string, { outputFormat }: RunFlags): void {
  const result: TurnResult = { sessionId, status: 'completed', text: '', usage: null, error: null }
  if (outputFormat === 'text') printLine(sessionId)
  else printJson({ ...(outputFormat === 'json' ? {} : { type: 'result' }), ...result, background: true, turnId })
}
