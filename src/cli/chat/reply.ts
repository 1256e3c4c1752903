import { type Block, renderBlock, renderFence, splitBlocks } from './markdown.js'
import type { Size } from './screen.js'

/** One reply as it streams in. It is printed as early as it can be, because what is still live may be lost in a resize. */
export class Reply {
  /** Whether any of it has been settled. */
  printed = false
  /** How much of the text has been taken, and the part of that which has not settled. */
  #taken = 0
  #unsettled = ''
  #before: Block['kind'] | undefined
  /** Code settles a line at a time: this many lines of the first unsettled block. */
  #codeLines = 0

  /** `seq` is that of its item. */
  constructor(readonly seq: number) {}

  /** The lines that can no longer change and have not been returned before. `text` is the whole reply so far. */
  settle(text: string, open: boolean, columns: number): string[] {
    if (open && text.length === this.#taken) return []
    const source = (this.#unsettled + text.slice(this.#taken)).replaceAll('\r\n', '\n')
    this.#taken = text.length
    // Until a line is whole it may yet continue the block before it.
    const blocks = splitBlocks(open ? source.slice(0, source.lastIndexOf('\n') + 1) : source)
    const last = open ? blocks.pop() : undefined
    this.#unsettled = source.slice(blocks.reduce((length, block) => length + block.source.length, 0))
    const lines = blocks.flatMap((block) => {
      const rendered = this.#render(block, columns)
      this.#before = block.kind
      this.#codeLines = 0
      return rendered
    })
    const code = last?.kind === 'fence' ? this.#render(last, columns) : []
    if (last?.kind === 'fence') this.#codeLines = last.source.trimEnd().split('\n').length
    this.printed ||= lines.length + code.length > 0
    return lines.concat(code)
  }

  /** What has not settled. No more than a screenful can show, so no more is rendered. */
  preview({ columns, rows }: Size): string[] {
    const blocks = splitBlocks(this.#codeLines ? this.#unsettled : this.#unsettled.slice(-columns * rows))
    return blocks.flatMap((block, index) =>
      index ? renderBlock(block, columns, blocks[index - 1]?.kind) : this.#render(block, columns),
    )
  }

  #render(block: Block, columns: number): string[] {
    if (!this.#codeLines) return renderBlock(block, columns, this.#before)
    return renderFence(block.source.trimEnd(), columns, this.#codeLines)
  }
}
