import { sep } from 'node:path'
import picomatch from 'picomatch'
import { memo } from './memo.js'

/** A rule's glob, taken apart. */
export type Glob = {
  /** The leading folders or file that hold no wildcard, each followed by a slash. */
  base: string
  /** What must match below `base`. Undefined when all of it does: `vault/**` covers the folder itself too. */
  rest: string | undefined
  /** The pattern for a glob that matches at any depth. */
  anyDepth: string | undefined
}

export const globOf = memo((glob): Glob => {
  const parts = glob.replace(/(?<=.)\/+$/, '').split('/')
  const firstWild = parts.findIndex((part) => /(?<!\\)[*?[{]/.test(part))
  const [base, rest] = firstWild < 0 ? [parts, []] : [parts.slice(0, firstWild), parts.slice(firstWild)]
  return {
    base: base.map((part) => `${part.replace(/\\(.)/g, '$1')}/`).join(''),
    rest: rest.some((part) => part !== '**') ? rest.join('/') : undefined,
    anyDepth: parts.length === 1 || parts[0] === '**' ? `**/${parts.join('/')}` : undefined,
  }
})

/** A glob that fits a folder covers all that is in it. Brackets such as `(auth)` are part of a name. */
export const matcher = memo((glob): ((path: string) => boolean) => {
  const plain = glob.replace(/[()|]/g, '\\$&')
  const fits = picomatch([plain, `${plain}/**`], { dot: true, nonegate: true, noextglob: true })
  // picomatch's wildcards stop at a line break, which a file name may hold.
  return (path) => fits(path.replace(/[\n\r\u2028\u2029]/g, ' '))
})

/** The glob that matches this path alone. */
export function escaped(path: string): string {
  return path
    .split(sep)
    .join('/')
    .replace(/[\\*?[\]{}]/g, '\\$&')
}

/** The spelling under which macOS takes two names for one. */
export function folded(text: string): string {
  return text.normalize('NFC').toLowerCase()
}
