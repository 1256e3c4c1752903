import { harmless } from '../platform/terminal-text.js'
import { LINK_MODE, type ReviewedFile } from '../protocol/view/file-notes.js'
import { paint } from './output.js'

type File = Pick<ReviewedFile, 'path' | 'patch' | 'oldMode' | 'newMode'>

const LINE_STYLES = { '+': 'green', '-': 'red', '@': 'cyan' } as const

/** In the form that `git apply` reads, which needs the CR of a CRLF. */
export function unifiedDiff(file: File): string {
  const { path, patch, oldMode, newMode } = file
  if (oldMode && newMode && (oldMode === LINK_MODE) !== (newMode === LINK_MODE)) {
    // For git, a file that became a link was deleted and made anew.
    const gone = unifiedDiff({ ...file, newMode: null, patch: patch && sideOf(patch, '-') })
    return gone + unifiedDiff({ ...file, oldMode: null, patch: patch && sideOf(patch, '+') })
  }
  const [a, b] = ['a', 'b'].map((side) =>
    /["\\\t\n]/.test(path) ? JSON.stringify(`${side}/${path}`) : `${side}/${path}`,
  )
  const [before, after] = [oldMode ? a : '/dev/null', newMode ? b : '/dev/null']
  const head = [`diff --git ${a} ${b}`]
  if (!oldMode) head.push(`new file mode ${newMode}`)
  else if (!newMode) head.push(`deleted file mode ${oldMode}`)
  else if (oldMode !== newMode) head.push(`old mode ${oldMode}`, `new mode ${newMode}`)
  if (patch === null) head.push(`Binary files ${before} and ${after} differ`)
  else if (patch) head.push(`--- ${before}`, `+++ ${after}`)
  const lines = (patch ? patch.replace(/\n$/, '').split('\n') : []).map((line) => {
    const style = LINE_STYLES[line[0] as keyof typeof LINE_STYLES]
    const text = harmless(line.replace(/\r$/, ''))
    return (style ? paint(style, text, process.stdout) : text) + (line.endsWith('\r') ? '\r' : '')
  })
  return `${[paint('bold', harmless(head.join('\n')), process.stdout), ...lines].join('\n')}\n`
}

/** A patch that removes, or adds, all the lines of one side. */
function sideOf(patch: string, sign: '-' | '+'): string {
  const lines = [...patch.matchAll(/(?<=\n)([-+ ])([^\n]*\n?(?:\\[^\n]*\n?)?)/g)]
    .filter(([, mark]) => mark === sign || mark === ' ')
    .map(([, , line]) => sign + line)
  const range = sign === '-' ? `-1,${lines.length} +0,0` : `-0,0 +1,${lines.length}`
  return lines.length ? `@@ ${range} @@\n${lines.join('')}` : ''
}
