import { fuzzyFilter, Input, matchesKey, visibleWidth } from '@earendil-works/pi-tui'
import { type EditorHost, PromptEditor } from './prompt-editor.js'
import type { Size } from './screen.js'
import { accent, block, bold, clip, dim, plain } from './text.js'

/** Takes the editor's place, and every key, until it has a result or the view closes it. */
export type Dialog<T> = {
  /** Returns the result, when the key gives one. */
  type(key: string): T | undefined
  render(size: Size): string[]
}
export type Option<T> = { value: T; label: string; detail?: string }

const MOST_ROWS = 8

/** A list that typing narrows. */
export class Picker<T> implements Dialog<T> {
  readonly #filter = new Input()
  #shown: readonly Option<T>[]
  #index: number

  /** `typed` makes one more option out of the typed text. */
  constructor(
    private readonly title: string,
    private readonly options: readonly Option<T>[],
    private readonly extras: { current?: T; typed?: (text: string) => Option<T> } = {},
  ) {
    this.#shown = options
    this.#index = Math.max(
      options.findIndex(({ value }) => value === extras.current),
      0,
    )
    this.#filter.focused = true
  }

  type(key: string): T | undefined {
    if (matchesKey(key, 'enter')) return this.#shown[this.#index]?.value
    const step = matchesKey(key, 'up') ? -1 : matchesKey(key, 'down') ? 1 : 0
    if (step) this.#index = (this.#index + step + this.#shown.length) % (this.#shown.length || 1)
    else {
      this.#filter.handleInput(key)
      this.#shown = this.#matching(this.#filter.getValue().trim())
      this.#index = 0
    }
    return undefined
  }

  render({ columns, rows }: Size): string[] {
    const room = Math.max(Math.min(MOST_ROWS, rows - 6), 1)
    const first = Math.max(Math.min(this.#index - Math.floor(room / 2), this.#shown.length - room), 0)
    const visible = this.#shown.slice(first, first + room)
    const labels = visible.map(({ label, detail }) => clip(label, detail ? Math.floor(columns * 0.6) : columns - 2))
    const width = Math.max(...labels.map(visibleWidth))
    const lines = labels.map((label, offset) => {
      const chosen = first + offset === this.#index
      const detail = clip(visible[offset]?.detail ?? '', columns - width - 4)
      const gap = ' '.repeat(width - visibleWidth(label) + 2)
      return (chosen ? accent : plain)(`${chosen ? '→' : ' '} ${label}`) + (detail && gap + dim(detail))
    })
    const place = this.#shown.length > room ? `${this.#index + 1} of ${this.#shown.length} · ` : ''
    return [
      '',
      ...block(this.title, columns, bold),
      ...this.#filter.render(Math.max(columns, 8)),
      ...(lines.length || !this.options.length ? lines : [dim('  Nothing fits.')]),
      dim(`  ${clip(`${place}Enter chooses · Esc closes · type to narrow`, columns - 2)}`),
    ]
  }

  /** A label that holds the very text comes before looser matches. */
  #matching(text: string): Option<T>[] {
    const holds = ({ label }: Option<T>): number =>
      Number(label === text) + Number(label.toLowerCase().includes(text.toLowerCase()))
    const found = fuzzyFilter([...this.options], text, ({ label }) => label).sort((a, b) => holds(b) - holds(a))
    const own = text && found[0]?.label !== text ? this.extras.typed?.(text) : undefined
    return own ? [...found, own] : found
  }
}

/** A short text to edit. */
export class TextDialog implements Dialog<string> {
  readonly #editor: PromptEditor

  constructor(
    host: EditorHost,
    private readonly title: string,
    text: string,
  ) {
    this.#editor = new PromptEditor(host)
    this.#editor.text = text
  }

  type(key: string): string | undefined {
    return this.#editor.type(key)
  }

  render({ columns }: Size): string[] {
    return [
      '',
      ...block(this.title, columns, bold),
      ...this.#editor.render(columns),
      dim(`  ${clip('Enter keeps it · Esc leaves it as it was', columns - 2)}`),
    ]
  }
}
