import type { Answer, StoredEvent } from '../../src/protocol/events.js'
import type { Script } from '../../src/scripted-model/script.js'
import type { sandbox } from '../support/index.js'
import type { Call } from './workspace.js'

type Box = Awaited<ReturnType<typeof sandbox>>

/** A model that makes the calls which the prompt lists, one a reply. */
export const obeying: Script = ({ prompt, step }) => {
  const listed = /CALLS (\S+)/.exec(prompt)?.[1]
  const call = listed && JSON.parse(Buffer.from(listed, 'hex').toString())[step]
  return call ? { tools: [call] } : { text: 'Done.' }
}

export const promptFor = (...calls: Call[]) => `CALLS ${Buffer.from(JSON.stringify(calls)).toString('hex')} please`

/** Runs a turn that makes these calls. Each request gets the next answer; with none given, nobody is there to ask. */
export async function turn(box: Box, session: string, calls: Call[], answers: Answer[] = []) {
  const events: StoredEvent[] = []
  const left = [...answers]
  for await (const event of box.api.runTurn({ session, text: promptFor(...calls), unattended: answers.length === 0 })) {
    events.push(event)
    if (event.type !== 'request.opened') continue
    await box.api.answerRequest({ session, requestId: event.requestId, answer: left.shift() ?? { decision: 'deny' } })
  }
  const of = <T extends StoredEvent['type']>(type: T) =>
    events.filter((event): event is StoredEvent & { type: T } => event.type === type)
  const [ended] = of('turn.ended')
  if (ended?.status !== 'completed' && ended?.error?.code !== 'approval_required')
    throw new Error(`The turn ended as ${JSON.stringify(ended)}`)
  return { of, decisions: of('tool.decided').map(({ allowed, by }) => `${allowed ? 'allowed' : 'refused'} by ${by}`) }
}

export const lastRequest = (box: Box) => box.model.requests.at(-1)

export async function trust({ api, project: cwd }: Box) {
  await api.trustProject({ cwd, digest: (await api.getProject({ cwd })).trust.digest })
}
