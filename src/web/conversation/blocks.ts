const FENCE = /^ {0,3}(`{3,}|~{3,})(.*)/
/** After a blank line, an indented line or a list marker may still belong to the block above. */
const CONTINUES = /^(\s|([-+*]|\d+[.)]?)(\s|$)|$)/
const DEFINITION = /^ {0,3}\[[^\]\n]{1,200}\]:/m

/** Cuts Markdown where the parts render as the whole would, so that a streaming reply parses only its last part. */
export function splitBlocks(markdown: string): string[] {
  if (DEFINITION.test(markdown)) return [markdown]
  const blocks = ['']
  let fence = ''
  let afterBlank = false
  for (const line of markdown.split(/(?<=\n)/)) {
    if (!fence && afterBlank && !CONTINUES.test(line)) blocks.push(line)
    else blocks[blocks.length - 1] += line
    const [, marks = '', rest = ''] = FENCE.exec(line) ?? []
    if (!fence) fence = marks.startsWith('`') && rest.includes('`') ? '' : marks
    else if (marks.startsWith(fence) && !rest.trim()) fence = ''
    afterBlank = !line.trim()
  }
  return blocks
}
