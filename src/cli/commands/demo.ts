import { connectApi } from '../../client/connection.js'
import { promptedTurn, type Responder } from '../../client/turn.js'
import { remove } from '../../platform/files.js'
import { OneworksError } from '../../protocol/errors.js'
import { Transcript } from '../../protocol/transcript.js'
import { printLine, printNote } from '../output.js'
import { onInterrupt } from '../print/interrupt.js'
import { showTurn } from '../print/printed-turn.js'

export async function demo(): Promise<void> {
  const api = connectApi(process.env)
  const interrupted = onInterrupt()
  const { session, prompts } = await api.openDemo({})
  const target = { session: session.id }
  const approve: Responder = async (request) => {
    const diffs = request.kind === 'approval' ? (request.call.diffs ?? []) : []
    for (const { patch } of diffs) printNote(patch.trimEnd(), 'cyan')
    return { decision: 'allow' }
  }
  printLine('oneworks demo: the real Cline CLI, driven by a built-in scripted model (no AI, no key, no account).')
  printLine(`It works in ${session.cwd}. The demo approves each tool; in your own projects, you do.`)
  try {
    for (const text of prompts) {
      interrupted.throwIfAborted()
      printLine(`\n> ${text}\n`)
      const turn = promptedTurn(api, { ...target, text })
      const { error } = await showTurn(api, turn, 'text', { respond: approve, cancel: interrupted })
      if (error) throw OneworksError.from(error)
      const { pid } = await api.getSession(target)
      await api.stopSession(target)
      printNote(`\nCline process ${pid} answered, and has now been stopped.`)
    }
    const { items, reply } = new Transcript((await api.readEvents(target)).events)
    const testPassed = items.findLast((item) => item.kind === 'tool')?.status === 'completed'
    if (!testPassed || !reply.includes('cart.mjs')) {
      const fault = testPassed ? 'the second Cline process did not remember the first turn' : 'the test still fails'
      throw new OneworksError('demo_failed', `The demo went wrong: ${fault}.`, 'Run `oneworks doctor`.')
    }
    printLine('\nDemo passed: Cline fixed the test, and a new Cline process remembered how.')
    printLine('Next: `oneworks init` sets up a real model, then run `oneworks` or `oneworks web` in your project.')
  } finally {
    await api.removeSession({ ...target, force: true })
    remove(session.cwd)
  }
}
