const FENCE = /^( {0,3})(`{3,}|~{3,})(.*)/
/** After a blank line, an indented line or a list marker may still belong to the block above. */
const CONTINUES = /^(\s|([-+*]|\d+[.)]?)(\s|$)|$)/
const DEFINITION = /^ {0,3}\[[^\]\n]{1,200}\]:/m

/** Cuts Markdown where the parts render as the whole would, so that a streaming reply parses only its last part. */
export function splitBlocks(markdown: string): string[] {
  if (DEFINITION.test(markdown)) return [markdown]
  const blocks = ['']
  let fence: { indent: string; marks: string } | undefined
  let afterBlank = false
  let unsure = false
  for (const line of markdown.split(/(?<=\n)/)) {
    if (!fence && !unsure && afterBlank && !CONTINUES.test(line)) blocks.push(line)
    else blocks[blocks.length - 1] += line
    afterBlank = !line.trim()
    // Whether a line to the left of its fence ends the code depends on lists, which only a parser can follow.
    if (fence && !afterBlank && !line.startsWith(fence.indent)) unsure = true
    const [, indent = '', marks = '', rest = ''] = FENCE.exec(line) ?? []
    if (fence && marks.startsWith(fence.marks) && !rest.trim()) fence = undefined
    else if (!fence && marks && !(marks.startsWith('`') && rest.includes('`'))) fence = { indent, marks }
  }
  return blocks
}
