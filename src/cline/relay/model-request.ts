import { createHash, type Hash } from 'node:crypto'
import { digest } from '../../platform/digest.js'
import { encodeJson, parseJson } from '../../platform/json.js'
import { Pacer } from '../../platform/pacer.js'
import type { Format, Reply, Setting } from './formats/format.js'
import type { Notes } from './notes.js'

/** The parts of Cline's system prompt that differ from one process to the next: the date, and git's branch and commit. */
const CHANGING = [/(?<=<env>\n[^<]{0,100}Date: ).*/, /(?<=\n# Workspace Configuration\n)\{\n(?: .*\n)*\}/]
/** No provider's ordinary cache lasts longer, so after such a pause a fresh date costs nothing. */
const CACHE_LIFE_MS = 3_600_000

type Pinned = { values: (string | null)[]; usedAt: number }
/** Digests of texts that Cline holds with a broken start, and how long that start is. */
type FalseStarts = Record<string, number>

/** Turns Cline's request into the one that the provider gets, and notes what later ones will need of the reply. */
export class ModelRequest {
  /** Of all that the request says, as Cline sent it. */
  #conversation: Hash = createHash('sha256')
  /** The keys of the notes that went into the request. */
  #restored: string[] = []
  /** For replies whose notes were made after another conversation: the key that each would have now, and the one it has. */
  #stranded: [string, string][] = []
  #adopted = false

  constructor(
    private readonly raw: Buffer,
    private readonly format: Format,
    private readonly setting: Setting,
    private readonly notes: Notes,
  ) {}

  async build(setEffort: ((body: object) => void) | undefined): Promise<Buffer> {
    const { format, setting } = this
    const body = (await parseJson(this.raw)) as object
    format.clean(body, setting)
    setEffort?.(body)
    format.editSystem(body, (text) => this.#pinned(text))
    await this.#restore(body)
    format.markCache?.(body, setting)
    return Buffer.concat(await encodeJson(body))
  }

  /** `falseStart` is the text of earlier attempts, which Cline has joined to this reply's. */
  remember(reply: Reply, falseStart: string): void {
    const text = falseStart + reply.text
    const note = reply.note()
    if (note) {
      const name = nameOf({ text, callIds: reply.callIds })
      this.notes.set(this.#key(name), note)
      this.notes.set(name, { key: this.#key(name) })
    }
    if (!falseStart) return
    this.notes.set('false-starts', { ...this.notes.get('false-starts'), [digest(text)]: falseStart.length })
  }

  /**
   * For a provider that has refused the reasoning which it got back. It may miss what was left out, or else no longer take
   * what it once signed. Returns whether the next `build` will differ.
   */
  reviseReasoning(): boolean {
    if (this.#stranded.length > 0 && !this.#adopted) {
      this.#adopted = true
      for (const [key, earlier] of this.#stranded) this.notes.set(key, this.notes.get(earlier) ?? null)
      return true
    }
    for (const key of this.#restored) this.notes.set(key, null)
    return this.#restored.length > 0
  }

  #pinned(system: string): string {
    const now = Date.now()
    const current = CHANGING.map((pattern) => pattern.exec(system)?.[0] ?? null)
    const earlier = this.notes.get<Pinned>('system')
    const idle = now - (earlier?.usedAt ?? 0)
    const values = earlier && idle < CACHE_LIFE_MS ? earlier.values : current
    if (idle > 60_000) this.notes.set('system', { values, usedAt: now } satisfies Pinned)
    return CHANGING.reduce((text, pattern, index) => text.replace(pattern, (own) => values[index] ?? own), system)
  }

  /**
   * A note's key covers all that came before its reply. Claude refuses a signature once any of that has changed, as it
   * does in a compaction, and such a note is then simply not found.
   */
  async #restore(body: object): Promise<void> {
    const { replay } = this.format
    const falseStarts = this.notes.get<FalseStarts>('false-starts')
    this.#conversation = createHash('sha256').update(JSON.stringify([this.setting.path, replay?.start(body)]))
    this.#restored = []
    this.#stranded = []
    const pacer = new Pacer()
    for (const message of this.format.messages(body)) {
      if (pacer.isDue) await pacer.pause()
      const identity = replay?.identify(message)
      const name = identity && nameOf(identity)
      const key = name && this.#key(name)
      if (replay) this.#conversation.update(JSON.stringify(message))
      const { role } = message as { role?: string }
      if (falseStarts && (role === 'assistant' || role === 'model')) dropFalseStarts(message, falseStarts)
      if (!name || !key) continue
      const note = this.notes.get(key)
      const earlier = this.notes.get<{ key: string }>(name)?.key
      if (note) {
        replay?.restore(message, note)
        this.#restored.push(key)
      } else if (earlier && earlier !== key) this.#stranded.push([key, earlier])
    }
  }

  #key(name: string): string {
    return this.#conversation.copy().update(name).digest('base64url')
  }
}

function nameOf({ text, callIds }: { text: string; callIds: string[] }): string {
  return digest([text.replace(/\s/g, ''), callIds])
}

function dropFalseStarts(holder: object, falseStarts: FalseStarts): void {
  for (const [field, value] of Object.entries(holder)) {
    if (typeof value === 'object' && value) dropFalseStarts(value, falseStarts)
    if (typeof value !== 'string' || (field !== 'text' && field !== 'content')) continue
    // No provider takes an empty text.
    Object.assign(holder, { [field]: value.slice(falseStarts[digest(value)] ?? 0) || value })
  }
}
