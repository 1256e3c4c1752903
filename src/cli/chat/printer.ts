import type { Item, ToolItem } from '../../protocol/transcript.js'
import {
  isShortened,
  OUTPUT_LINES,
  type Page,
  renderNotice,
  renderOpenTool,
  renderPrompt,
  renderReasoning,
  renderTool,
  renderWhole,
} from './items.js'
import { Reply } from './reply.js'
import type { Frame, Size } from './screen.js'

/** A person ran that command in order to read what it prints. */
const OWN_COMMAND_LINES = 200
const DISCARDED = 'The reply above broke off, and the model starts it again.'
const REWOUND = 'The conversation went back to an earlier point. The model no longer knows what came after it.'

/** Turns a growing transcript into frames. Each part is settled once, in order, as soon as it can no longer change. */
export class Printer {
  /** The last item that has settled. It is found again by its `seq`, since the list can get shorter. */
  #last: Item | undefined
  #prompt: Item | undefined
  #reply: Reply | undefined
  readonly #expanded = new WeakSet<Item>()
  readonly #shownPatches = new Set<string>()

  /** Begins with the item that follows `after`. */
  constructor(
    private readonly cwd: string,
    after?: Item,
  ) {
    this.#last = after
  }

  frame(items: Item[], running: boolean, size: Size): Frame {
    const page = { columns: size.columns, cwd: this.cwd }
    const settled = [this.#noticeDropped(items, page.columns)]
    let next = items.findLastIndex(({ seq }) => seq === this.#last?.seq) + 1
    for (let item = items[next]; item; item = items[++next]) {
      const open = running && isOpen(item, next === items.length - 1)
      if (item.kind === 'assistant') {
        this.#reply ??= new Reply(item.seq)
        settled.push(this.#reply.settle(item.text, open, page.columns))
      } else if (!open) settled.push(this.#render(item, items[next - 1], page))
      if (open) break
      this.#reply = undefined
      this.#last = item
      if (item.kind === 'user') this.#prompt = item
    }
    const waiting = items.slice(next)
    const outputLines = Math.max(Math.floor(OUTPUT_LINES / waiting.length), 1)
    const live = waiting.flatMap((item, offset) => {
      if (item.kind === 'assistant') return offset ? [] : (this.#reply?.preview(size) ?? [])
      if (item.kind === 'reasoning') return renderReasoning(item, page.columns, true)
      if (item.kind !== 'tool') return this.#render(item, undefined, page)
      const shown = isOpen(item, false) ? item : { ...item, text: '' }
      return spaced(renderOpenTool(shown, page, outputLines), items[next + offset - 1])
    })
    return { settled: settled.flat(), live }
  }

  /** These diffs have been printed whole, for an approval, so the call that makes them does not print them again. */
  skipDiffs(diffs: ToolItem['diffs'] = []): void {
    for (const { patch } of diffs) this.#shownPatches.add(patch)
  }

  /** The whole of the latest thing that was shortened and has not been expanded yet. This turn's calls come first. */
  expand(items: Item[], columns: number): string[] | undefined {
    const page = { columns, cwd: this.cwd }
    const wanted = (item: Item): boolean => !this.#expanded.has(item) && isShortened(item, page)
    const turn = items.slice(items.findLastIndex(({ kind }) => kind === 'user') + 1)
    const item = turn.findLast((each) => each.kind === 'tool' && wanted(each)) ?? items.findLast(wanted)
    if (item) this.#expanded.add(item)
    return item && renderWhole(item, page)
  }

  /** A discarded reply or a rewind drops items. What was printed of them stays, so a note says that it is void. */
  #noticeDropped(items: Item[], columns: number): string[] {
    const gone = (part?: { seq: number }): boolean => Boolean(part && !items.findLast(({ seq }) => seq === part.seq))
    const last = this.#last
    if (!gone(last) && !gone(this.#reply)) return []
    const note = gone(this.#prompt) ? REWOUND : (gone(last) || this.#reply?.printed) && DISCARDED
    this.#reply = undefined
    this.#last = last && items.findLast(({ seq }) => seq <= last.seq)
    this.#prompt = items.findLast(({ kind, seq }) => kind === 'user' && seq <= (last?.seq ?? 0))
    return note ? renderNotice({ level: 'warning', text: note }, columns) : []
  }

  #render(item: Item, before: Item | undefined, page: Page): string[] {
    if (item.kind === 'user') return renderPrompt(item, page.columns)
    if (item.kind === 'notice') return renderNotice(item, page.columns)
    if (item.kind !== 'tool') return renderReasoning(item, page.columns, false)
    const diffs = item.diffs?.filter(({ patch }) => !this.#shownPatches.delete(patch))
    const own = before?.kind === 'user' && before.text.startsWith('!')
    return spaced(renderTool({ ...item, diffs }, page, own ? OWN_COMMAND_LINES : OUTPUT_LINES), before)
  }
}

function isOpen(item: Item, last: boolean): boolean {
  if (item.kind === 'tool') return item.status === 'pending' || item.status === 'running'
  return last && (item.kind === 'assistant' || item.kind === 'reasoning')
}

/** Calls that follow one another stand together. */
function spaced(lines: string[], before: Item | undefined): string[] {
  return before?.kind === 'tool' ? lines : ['', ...lines]
}
