import { attendTurn, promptedTurn } from '../src/client/turn.js'
import type { Box } from './box.js'

/** A session whose four turns add 300 files, 3,000 files, a file of 20,000 lines and one of 2,000. */
export async function sessionWithChanges(box: Box): Promise<string> {
  const files = (count: number) =>
    `mkdir f${count}; for n in $(seq ${count}); do echo "const n = $n" > f${count}/$n.js; done`
  const lines = (count: number) => `seq -f 'const total = price * %g' ${count} > long${count}.js`
  const { id: session } = await box.api.openSession({ cwd: box.project, name: 'changes', permissionMode: 'dontAsk' })
  for (const command of [files(300), files(3000), lines(20_000), lines(2000)]) {
    box.model.script = ({ step }) =>
      step ? { text: 'Done.' } : { tools: [{ name: 'run_commands', input: { commands: [command] } }] }
    const { result } = await attendTurn(box.api, promptedTurn(box.api, { session, text: 'Change files' }), {})
    if (result.error) throw new Error(result.error.message)
  }
  return session
}
