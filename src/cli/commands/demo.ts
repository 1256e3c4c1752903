import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { connectApi } from '../../client/connection.js'
import { promptedTurn, type Responder } from '../../client/turn.js'
import { ifExists, remove } from '../../platform/files.js'
import { OneworksError } from '../../protocol/errors.js'
import { Transcript } from '../../protocol/transcript.js'
import { printLine, printNote } from '../output.js'
import { onInterrupt } from '../print/interrupt.js'
import { showTurn } from '../print/printed-turn.js'

export async function demo(): Promise<void> {
  const api = connectApi(process.env)
  const interrupted = onInterrupt()
  const { session, prompts } = await api.openDemo({})
  const [fix = '', followUp = '', tidy = ''] = prompts
  const target = { session: session.id }
  const read = (name: string): string => ifExists(() => readFileSync(join(session.cwd, name), 'utf8')) ?? ''
  const play = async (text: string, decision: 'allow' | 'deny'): Promise<Transcript> => {
    const respond: Responder = async (request) => {
      if (request.kind === 'approval') printNote(`? ${request.reason} The demo says: ${decision}.`, 'yellow')
      return { decision }
    }
    interrupted.throwIfAborted()
    printLine(`\n> ${text}\n`)
    const turn = promptedTurn(api, { ...target, text, questions: false })
    const { error } = await showTurn(api, turn, 'text', { respond, cancel: interrupted })
    if (error) throw OneworksError.from(error)
    return new Transcript((await api.readEvents(target)).events)
  }

  printLine('oneworks demo: the real Cline CLI, driven by a built-in scripted model (no AI, no key, no account).')
  printLine(`It works in ${session.cwd}. The demo answers each approval; in your own projects, you do.`)
  try {
    const [original, { sandbox }] = [read('cart.mjs'), await api.getPermissions(target)]
    const { items } = await play(fix, 'allow')
    must(items.findLast((item) => item.kind === 'tool')?.status === 'completed', 'the test still fails')
    printNote(
      sandbox.working
        ? '\nNeither test run had to ask: both ran in the sandbox, read-only and offline.'
        : `\nEach command had to ask. ${sandbox.detail}`,
    )
    const { pid } = await api.getSession(target)
    await api.stopSession(target)
    printNote(`Cline process ${pid} answered, and has now been stopped.`)
    must(
      (await play(followUp, 'allow')).reply.includes('cart.mjs'),
      'the second Cline process did not remember the first turn',
    )

    await play(tidy, 'deny')
    must(read('cart.test.mjs'), 'a script that was denied deleted the test')
    printNote('\nThat script deletes the test. The file is still there.')

    printLine('\n$ oneworks diff\n')
    for (const { path, patch } of (await api.getDiff(target)).files) printLine(`${path}\n${patch?.trimEnd()}`)
    printLine('\n$ oneworks undo\n')
    printLine(`Restored ${(await api.undo(target)).files.join(', ')}.`)
    must(read('cart.mjs') === original, 'undo did not restore the file')

    printLine('\nDemo passed: Cline fixed the test, a new Cline process remembered how, and undo took the fix back.')
    printLine('Next: `oneworks init` sets up a real model, then run `oneworks` or `oneworks web` in your project.')
  } finally {
    await api.removeSession({ ...target, force: true })
    remove(session.cwd)
  }
}

function must(holds: unknown, fault: string): void {
  if (!holds) throw new OneworksError('demo_failed', `The demo went wrong: ${fault}.`, 'Run `oneworks doctor`.')
}
