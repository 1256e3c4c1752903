import { createContext, type ReactNode, useEffect, useRef } from 'react'

/** True within the item that a search found, where nothing stays folded. */
export const Revealed = createContext(false)

/** Matches as the server's search does: in either case, and with any white space between the words. */
export function patternOf(query: string): RegExp {
  return new RegExp(
    query
      .trim()
      .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
      .replace(/\s+/g, '\\s*'),
    'giu',
  )
}

/** Colouring and emphasis cut a phrase into several nodes, so the text is searched whole. */
function rangesOf(root: Element, query: string): Range[] {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT)
  const pieces: { node: Node; start: number }[] = []
  let text = ''
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    pieces.push({ node, start: text.length })
    text += node.textContent
  }
  return [...text.matchAll(patternOf(query))].slice(0, 100).map(({ 0: found, index }) => {
    const end = index + found.length
    const first = pieces.findLast(({ start }) => start <= index)
    const last = pieces.findLast(({ start }) => start < end)
    const range = new Range()
    if (first) range.setStart(first.node, index - first.start)
    if (last) range.setEnd(last.node, end - last.start)
    return range
  })
}

/** Opens what is folded, marks `query` and brings its first place into view. */
export function Found({ query, children }: { query: string; children: ReactNode }): ReactNode {
  const ref = useRef<HTMLDivElement>(null)
  useEffect(() => {
    const root = ref.current as HTMLElement
    const mark = (): Range[] => {
      const ranges = rangesOf(root, query)
      CSS.highlights.set('found', new Highlight(...ranges))
      return ranges
    }
    const viewport = root.closest('.viewport') as HTMLElement
    const { top } = (mark()[0] ?? root).getBoundingClientRect()
    viewport.scrollTop += top - viewport.getBoundingClientRect().top - viewport.clientHeight / 3
    const redrawn = new MutationObserver(mark)
    redrawn.observe(root, { childList: true, subtree: true, characterData: true })
    return () => {
      redrawn.disconnect()
      CSS.highlights.delete('found')
    }
  }, [query])
  return (
    <div ref={ref} className="found stack">
      <Revealed value>{children}</Revealed>
    </div>
  )
}
