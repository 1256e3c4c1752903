import type { Item } from '../../protocol/transcript.js'
import { renderNotice, renderPrompt, renderReasoning, renderTool, renderToolLine } from './items.js'
import { renderBlock, splitBlocks } from './markdown.js'
import type { Frame, Size } from './screen.js'

/** Turns a growing transcript into frames. Each part is settled once, in order, as soon as it can no longer change. */
export class Printer {
  #next = 0
  /** How much of the reply at `#next` has been taken, and the part of that which has not settled. */
  #taken = 0
  #unsettled = ''

  /** Leaves out the items before this one. */
  startAt(index: number): void {
    this.#next = index
  }

  frame(items: Item[], running: boolean, size: Size): Frame {
    const settled: string[][] = []
    for (let item = items[this.#next]; item; item = items[++this.#next]) {
      const open = running && isOpen(item, this.#next === items.length - 1)
      if (item.kind === 'assistant') settled.push(this.#settleReply(item.text, open, size.columns))
      else if (!open) settled.push(render(items, this.#next, false, size.columns))
      if (open) break
      this.#taken = 0
    }
    const live = items.slice(this.#next).flatMap((item, offset) => {
      if (item.kind !== 'assistant') return render(items, this.#next + offset, true, size.columns)
      return preview(offset ? item.text : this.#unsettled, size)
    })
    return { settled: settled.flat(), live }
  }

  #settleReply(text: string, open: boolean, columns: number): string[] {
    const source = (this.#unsettled + text.slice(this.#taken)).replaceAll('\r\n', '\n')
    this.#taken = text.length
    // Until a line is whole it may yet continue the block before it.
    const blocks = open ? splitBlocks(source.slice(0, source.lastIndexOf('\n') + 1)).slice(0, -1) : splitBlocks(source)
    this.#unsettled = source.slice(blocks.join('').length)
    return blocks.flatMap((block) => renderBlock(block, columns))
  }
}

function isOpen(item: Item, last: boolean): boolean {
  if (item.kind === 'tool') return item.status === 'pending' || item.status === 'running'
  return last && (item.kind === 'assistant' || item.kind === 'reasoning')
}

function render(items: Item[], index: number, live: boolean, columns: number): string[] {
  const item = items[index] as Item
  if (item.kind === 'user') return renderPrompt(item.text, item.attachments ?? [], columns)
  if (item.kind === 'notice') return renderNotice(item.level, item.text, columns)
  if (item.kind !== 'tool') return renderReasoning(item, columns, live)
  const lines = live ? [renderToolLine(item, columns)] : renderTool(item, columns)
  return items[index - 1]?.kind === 'tool' ? lines : ['', ...lines]
}

/** No more than a screenful can show, so no more is rendered. The first line stays, since it may open a fence. */
function preview(source: string, { columns, rows }: Size): string[] {
  const end = source.slice(-columns * rows)
  const text = end === source ? source : `${/^```.*\n/.exec(source)?.[0] ?? ''}${end}`
  return splitBlocks(text).flatMap((block) => renderBlock(block, columns))
}
