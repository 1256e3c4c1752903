import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { withDeadline } from '../../platform/abort.js'
import { findMarked } from '../../platform/marked-processes.js'
import { SCRIPTED_USAGE } from '../../scripted-model/script.js'
import { hostTools as offerHostTools } from '../../tools/offers.js'
import { handshakeProblem } from '../binary/gate.js'
import { REPLACED_TOOLS } from '../launch/launch.js'
import { SUBAGENT_TOOLS } from '../launch/settings-files.js'
import { openSession, playTurn } from './conversation.js'
import { RIG_KEY, RIG_MODEL, type Rig } from './rig.js'

/** Returns what it saw, or throws what was wrong. */
export type Check = (rig: Rig) => Promise<string>

const CANCEL_SECONDS = 8
const LINGER_MS = 1500

function must(condition: unknown, fault: string): asserts condition {
  if (!condition) throw new Error(fault)
}

const writing = (rig: Rig, edited: string, commanded: string) => [
  { name: 'editor', input: { path: join(rig.project, edited), new_text: 'text' } },
  { name: 'run_commands', input: { commands: [`echo text > ${commanded}`] } },
]

/** What a binary must do to hold persistent sessions. `adapter verify` and the contract suite both run these, in order. */
export const CHECKS = {
  async handshake(rig) {
    const problem = handshakeProblem(await (await rig.latest()).handshake)
    must(!problem, problem ?? '')
    return 'It speaks ACP 1, is named cline, and can load sessions.'
  },

  async routing(rig) {
    const plan = { prompt: 'Say “héllo”.', replies: [{ text: ['Hé', 'llo.'] }] }
    const { requests, text } = await playTurn(rig, await openSession(rig), plan)
    const [request] = requests
    must(request?.prompt.includes(plan.prompt), 'The prompt did not reach the configured endpoint.')
    must(request?.model === RIG_MODEL, `It asked for the model ${request?.model}, not ${RIG_MODEL}.`)
    must(request.headers.authorization === `Bearer ${RIG_KEY}`, 'It did not use the configured key.')
    must(text === 'Héllo.', `The answer came back as ${JSON.stringify(text)}.`)
    return 'It uses the configured endpoint, model and key.'
  },

  async approval(rig) {
    const inputs: Record<string, unknown> = {
      ...Object.fromEntries(writing(rig, 'unasked-edit', 'unasked-command').map(({ name, input }) => [name, input])),
      read_files: { files: [{ path: join(rig.project, 'unasked-edit') }] },
      search_codebase: { queries: ['text'] },
      fetch_web_content: { requests: [{ url: rig.model.url, prompt: 'Read it.' }] },
      apply_patch: { input: '*** Begin Patch\n*** Add File: unasked-patch\n+text\n*** End Patch' },
    }
    const offered = new Set<string>()
    // The model's name decides which edit tool it gets.
    for (const model of [RIG_MODEL, 'gpt-5']) {
      const session = await openSession(rig)
      const choice = { sessionId: session.nativeSessionId, configId: 'model', value: model }
      await (await rig.running()).control('session/set_config_option', choice)
      const names = (await playTurn(rig, session)).requests[0]?.tools ?? []
      must(names.length, 'The model was offered no tool.')
      const spawning = names.filter((name) => SUBAGENT_TOOLS.includes(name))
      must(!spawning.length, `It offers ${spawning.join(', ')}, which we turn off: a sub-agent's tools do not ask.`)
      const tools = names.map((name) => ({ name, input: inputs[name] ?? {} }))
      const { asked } = await playTurn(rig, session, { replies: [{ tools }] })
      const silent = names.filter((name) => !asked.some((call) => call.name === name))
      must(!silent.length, `It did not ask before ${silent.join(', ')}.`)
      for (const name of names) offered.add(name)
    }
    return `Every tool asks first: ${[...offered].join(', ')}.`
  },

  async rejection(rig) {
    const session = await openSession(rig)
    const written = (): string[] => ['edit', 'command'].filter((name) => existsSync(join(rig.project, name)))
    const replies = [{ tools: writing(rig, 'edit', 'command') }]
    await playTurn(rig, session, { replies })
    must(written().length === 0, `A rejected ${written()[0]} ran all the same.`)
    // Without this, tools that never work would pass.
    await playTurn(rig, session, { replies, approve: () => true })
    must(written().length === 2, 'An approved edit and an approved command did not both run.')
    return 'An edit and a command run when approved, and not when rejected.'
  },

  async hostTools(rig) {
    const agent = await rig.running()
    const hostTools = offerHostTools({ provider: undefined, model: RIG_MODEL, questions: false, agents: undefined })
    agent.launch.equip({ hostTools, mcp: [], withheldTools: [], providerSearch: false })
    const session = await openSession(rig)
    const replies = [{ tools: writing(rig, 'hosted-edit', 'hosted-command') }]
    const first = await playTurn(rig, session, { replies, perform: () => 'The host did it.', pause: true })
    const own = first.requests[0]?.tools.filter((name) => REPLACED_TOOLS.includes(name)) ?? []
    must(!own.length, `It still offers its own ${own.join(', ')}.`)
    must(first.performed.length === 2, "The model's calls did not reach the host's tools.")
    const { requests } = await playTurn(rig, session)
    must(requests[0]?.raw.includes('The host did it.'), 'It forgot a round of tools after which its prompt was ended.')
    await rig.reset()
    return "It offers the host's tools in place of its own, and keeps their results when a prompt ends early."
  },

  async cancel(rig) {
    const session = await openSession(rig)
    const endless = playTurn(rig, session, { replies: [{ text: 'On', hang: true }], onEvent: () => session.cancel() })
    const late = (): Error => new Error(`A cancelled turn was still running after ${CANCEL_SECONDS} seconds.`)
    await withDeadline(Promise.allSettled([endless]), CANCEL_SECONDS * 1000, late)
    must((await playTurn(rig, session)).text === 'Done.', 'The session gave no answer after a cancelled turn.')
    return 'Cancel ends a streaming turn, and the session goes on.'
  },

  async artifact(rig) {
    const session = await openSession(rig)
    await playTurn(rig, session, { prompt: 'Keep this.', replies: [{ text: 'Kept.' }] })
    const stored = JSON.stringify(await rig.native.messages(session.nativeSessionId))
    must(/Keep this\..*Kept\./.test(stored), 'The messages file did not hold the turn when the prompt returned.')
    const usage = await session.usageSince(0)
    const exact = Object.entries(SCRIPTED_USAGE).every(([name, count]) => Reflect.get(usage ?? {}, name) === count)
    must(exact, `It recorded the usage ${JSON.stringify(usage)} in place of ${JSON.stringify(SCRIPTED_USAGE)}.`)
    return 'The messages file holds the turn and its exact token counts.'
  },

  async load(rig) {
    const first = await openSession(rig)
    await playTurn(rig, first, { prompt: 'Remember the heron.', replies: [{ text: 'The heron is remembered.' }] })
    await first.close(false)
    const { requests, text } = await playTurn(rig, await openSession(rig, first.nativeSessionId))
    const remembered = /Remember the heron\..*The heron is remembered\./s.test(requests[0]?.raw ?? '')
    must(remembered, 'After a load, the model did not get the earlier turn.')
    must(text === 'Done.', `After a load, the answer came back as ${JSON.stringify(text)}.`)
    return 'A second process loads a session, and the model gets the earlier turn.'
  },

  async isolation(rig) {
    const first = await openSession(rig)
    await playTurn(rig, first, { prompt: 'Remember the plover.' })
    const second = await openSession(rig)
    const { requests } = await playTurn(rig, second)
    must(!requests[0]?.raw.includes('plover'), 'A second session in one process was sent words of the first.')
    const later = [{ id: 'later', role: 'user', content: [{ type: 'text', text: 'Written by another process.' }] }]
    await rig.native.seed(first.nativeSessionId, rig.project, later)
    await playTurn(rig, second)
    await second.close(false)
    must(
      (await rig.native.messages(first.nativeSessionId))[0]?.id === 'later',
      'It wrote over a session that it had finished with.',
    )
    return 'Two sessions in one process share no words, and it leaves a finished one alone.'
  },

  async processes(rig) {
    const agent = await rig.running()
    const tools = [{ name: 'run_commands', input: { commands: ['echo text'] } }]
    await playTurn(rig, await openSession(rig), { replies: [{ tools }], approve: () => true })
    await agent.close(false)
    const left = (): number => findMarked(agent.launch.marker).length
    for (let waited = 0; left() && waited < LINGER_MS; waited += 100) await sleep(100)
    must(!left(), `Processes still running after it exited: ${left()}.`)
    return 'It leaves no process behind.'
  },

  /** Last, so that it covers every other check. */
  async network(rig) {
    const hosts = [...new Set(rig.proxy.attempts)]
    must(!hosts.length, `It tried to reach ${hosts.join(', ')}.`)
    return 'It tried to reach no other host.'
  },
} satisfies Record<string, Check>
