// Has Cline mend the tests of the current project, inside this process, under a policy written in code.
// Run it on Node 22.18 or later: node fix-tests.ts
import { homedir } from 'node:os'
import { join } from 'node:path'
import { type Answer, createHost, OneworksError, type Request } from 'oneworks-cline'

/** `acceptEdits` lets edits inside the project through. Of all else, only the tests may run. */
function decide(request: Request): Answer {
  if (request.kind === 'sign-in') throw new Error('Run `oneworks init` first.')
  if (request.kind === 'question') return { text: 'Nobody is here to ask. Decide for yourself.' }
  const { kind, subjects } = request.call
  const runsTests = kind === 'execute' && subjects.length > 0 && subjects.every((command) => command === 'npm test')
  return { decision: runsTests ? 'allow' : 'deny' }
}

const host = await createHost({ home: process.env.ONEWORKS_HOME ?? join(homedir(), '.oneworks') })
try {
  const session = await host.create({ permissionMode: 'acceptEdits', maxRequests: 30 })
  const turn = session.prompt('Run `npm test` and fix what fails.', {
    onRequest: decide,
    signal: AbortSignal.timeout(10 * 60_000),
  })
  for await (const event of turn) {
    if (event.type === 'tool.called') console.log(event.call.name, event.call.subjects.join(', '))
  }
  const { status, text, usage, error } = await turn
  console.log(`${error?.message ?? text}\n${status}, ${usage?.outputTokens ?? 'unknown'} output tokens`)
  process.exitCode = status === 'completed' ? 0 : 1
} catch (error) {
  if (!(error instanceof OneworksError)) throw error
  console.error(error.message, error.hint ?? '')
  process.exitCode = 1
} finally {
  await host.close()
}
