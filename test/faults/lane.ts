import { execFileSync } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import fc from 'fast-check'
import { isAlive, turn } from '../support/inspect.js'
import { createSandbox } from '../support/sandbox.js'

export const PROMISES = {
  lost: 'Shown events lost',
  endings: 'Turns ended twice or never',
  orphans: 'Rounds with an orphan',
  resume: 'Sessions not resumable',
  memory: 'Sessions whose model forgot something',
}
const ORPHAN_DEADLINE_MS = 5000

/** The kill comes `delay` ms after the client has printed `lines` lines, so every phase of a turn is hit. */
const ROUND = fc.record({
  victim: fc.constantFrom('Cline', 'server', 'client'),
  session: fc.constantFrom('new', 'closed', 'live', 'live', 'compacting'),
  lines: fc.integer({ min: 0, max: 9 }),
  delay: fc.integer({ min: 0, max: 1000 }),
})

/** False if the process has just ended by itself, as Cline does when its memory is replaced. */
function kill(pid: number) {
  try {
    return process.kill(pid, 'SIGKILL')
  } catch {
    return false
  }
}

/** One home, in which rounds run one after another. */
export class Lane {
  kills: string[] = []
  broken: { promise: string; detail: string }[] = []
  shownEvents = 0
  #box
  #name = ''
  /** Names this lane's background jobs in the process list, without relying on the product's own marker. */
  #job: string

  constructor(readonly seed: number) {
    this.#job = `600.${process.pid}${seed}9`
  }

  async run(rounds: number) {
    this.#box = await createSandbox({ script: (request) => this.#reply(request) })
    try {
      for (const [index, round] of fc.sample(ROUND, { seed: this.seed, numRuns: rounds, unbiased: true }).entries()) {
        await this.#round(`r${index}x`, round)
        process.stdout.write('.')
      }
    } finally {
      await this.#box.close()
    }
  }

  #reply({ prompt, step }) {
    // A summary that keeps all that the model has to remember.
    if (prompt.includes('Write a summary'))
      return {
        text: ['Of:', ...new Set(prompt.match(/r\d+xs\dn\d|(work|check)-r\d+x/g))].join(' ').split(/(?<=^Of:)/),
        pauseMs: 150,
      }
    const [, kind, tag] = [...prompt.matchAll(/^(work|check)-(\w+)$/gm)].at(-1)
    if (kind === 'check') return { text: 'Checked.' }
    const text = [1, 2, 3, 4, 5].map((n) => `${tag}s${step}n${n}. `)
    const detached = `require('child_process').spawn('sleep', ['${this.#job}'], { detached: true, stdio: 'ignore' }).unref()`
    const command = `sleep ${this.#job} >/dev/null 2>&1 & node -e "${detached}"; sleep 0.1`
    return { text, pauseMs: 25, tools: step === 0 ? [{ name: 'run_commands', input: { commands: [command] } }] : [] }
  }

  async #round(tag: string, { victim, session: kind, lines, delay }) {
    const box = this.#box
    const fault = (promise: string, detail: string) =>
      this.broken.push({ promise, detail: `lane ${this.seed}, ${tag}, ${victim}: ${detail}` })
    if (kind === 'new' || !this.#name) {
      if (this.#name) await box.run(['stop', this.#name])
      this.#name = (await box.api.openSession({ cwd: box.project })).id
    } else if (kind === 'closed') await box.run(['stop', this.#name])
    const session = this.#name

    const compacting = kind === 'compacting' && (await box.api.getSession({ session })).nativeSessionId
    const client = box.start(
      compacting
        ? ['compact', session]
        : ['-p', '--yolo', '--output-format', 'stream-json', '--resume', session, `work-${tag}`],
    )
    client.child.stdin.end()
    const begun = () => (compacting ? box.model.requests.length > 0 : client.output.stdout.split('\n').length > lines)
    while (!begun() && client.child.exitCode === null) await sleep(2)
    await sleep(lines > 1 && !compacting ? delay / 25 : delay / 2)
    const { pid: clinePid, status } = await box.api.getSession({ session })
    const pid = {
      Cline: clinePid,
      server: (await box.api.serverStatus({})).pid,
      client: client.child.exitCode === null && client.child.pid,
    }[victim]
    const killed = pid && kill(pid)
    this.kills.push(killed ? `${victim} killed while ${compacting ? 'compacting' : status}` : 'nothing there to kill')
    const { stdout } = await client.done
    while (killed && isAlive(pid)) await sleep(5)

    const shown = (compacting ? '' : stdout)
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
    // Jobs outlive Cline and the client. With the server, they have to go by themselves.
    if (victim !== 'server') await box.run(['stop', session])
    const survivors = await this.#survivors(clinePid)
    if (survivors.length) fault(PROMISES.orphans, survivors.join('; '))

    const log = await this.#log(session)
    for (const event of shown.filter(({ seq }) => seq)) {
      this.shownEvents += 1
      if (!isDeepStrictEqual(log[event.seq - 1], event)) fault(PROMISES.lost, JSON.stringify(event))
    }
    const ids = (type: string) =>
      log.filter((event) => event.type === type).map((event) => event.turnId ?? event.callId ?? event.call.callId)
    if (!isDeepStrictEqual([ids('turn.started'), ids('tool.called')], [ids('turn.ended'), ids('tool.ended')]))
      fault(PROMISES.endings, JSON.stringify(log.slice(-4)))

    const check = await turn(box, ['--yolo', '--resume', session, `check-${tag}`])
    if (check.text !== 'Checked.') return fault(PROMISES.resume, JSON.stringify(check))
    const { raw } = box.model.requests.splice(0).at(-1)
    const forgotten = this.#mustRemember(log).filter((words) => !raw.includes(words))
    if (forgotten.length) fault(PROMISES.memory, forgotten.join(' '))
  }

  /** All that the model said, and every prompt but one that was cancelled before any answer. */
  #mustRemember(log) {
    return log.flatMap((event, index) => {
      if (event.type === 'text') return event.text.match(/r\d+xs\dn\d/g) ?? []
      return event.type === 'turn.started' && !event.action && log[index + 1]?.status !== 'cancelled'
        ? [event.text]
        : []
    })
  }

  async #log(session: string) {
    const { cursor } = await this.#box.api.readEvents({ session, limit: 1 })
    const log = []
    for await (const event of cursor ? this.#box.api.followEvents({ session }) : [])
      if (log.push(event) === cursor) break
    return log
  }

  async #survivors(clinePid: number | null) {
    const deadline = Date.now() + ORPHAN_DEADLINE_MS
    for (;;) {
      const listing = execFileSync('ps', ['-axo', 'pid=,args='], { encoding: 'utf8' }).split('\n')
      const found = [
        ...listing.filter((line) => line.includes(this.#job)),
        ...(clinePid && isAlive(clinePid) ? [`Cline ${clinePid}`] : []),
      ]
      if (found.length === 0 || Date.now() > deadline) return found
      await sleep(50)
    }
  }
}
