// The patterns of gitignore(5), matched on bytes as git matches them.

/** More can make a regular expression take hours. Such a pattern is left out, so its files are covered. */
const MAX_STARS = 6
const TOKEN = /(?<=^|\/)\*{2,}(?:\/|$)|\*+|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\\.|./gs
const CLASSES: Record<string, string> = {
  alnum: 'a-zA-Z0-9',
  alpha: 'a-zA-Z',
  blank: ' \\t',
  digit: '0-9',
  lower: 'a-z',
  space: ' \\t-\\r',
  upper: 'A-Z',
  xdigit: '0-9a-fA-F',
}

type Pattern = { test: RegExp; negated: boolean; foldersOnly: boolean; anchored: boolean }

export class PathPatterns {
  readonly #patterns: Pattern[]

  /** `folder` is the absolute path that the patterns are relative to. */
  constructor(
    private readonly folder: string,
    text: string,
  ) {
    this.#patterns = text
      .replace(/^\xef\xbb\xbf/, '')
      .split(/\r?\n/)
      .flatMap(compile)
      .reverse()
  }

  /** What the last pattern that matches this very path says. The folders above it are the caller's concern. */
  verdict(path: string, isFolder: boolean): boolean | undefined {
    const relative = path.slice(this.folder.length + 1)
    const name = relative.slice(relative.lastIndexOf('/') + 1)
    const match = this.#patterns.find(
      ({ test, foldersOnly, anchored }) => (isFolder || !foldersOnly) && test.test(anchored ? relative : name),
    )
    return match && !match.negated
  }
}

function compile(line: string): Pattern[] {
  if (line.startsWith('#')) return []
  const negated = line.startsWith('!')
  const trimmed = line.slice(negated ? 1 : 0).replace(/(?<!\\) +$/, '')
  const glob = trimmed.replace(/\/$/, '')
  const tokens = glob.replace(/^\//, '').match(TOKEN) ?? []
  if (!tokens.length || tokens.filter((token) => token.startsWith('*')).length > MAX_STARS) return []
  try {
    const anchored = glob.includes('/')
    const test = new RegExp(`^${tokens.map(translate).join('')}$`, 's')
    return [{ test, negated, foldersOnly: trimmed.endsWith('/'), anchored }]
  } catch {
    return []
  }
}

function translate(token: string, at: number, tokens: string[]): string {
  if (token.startsWith('*')) {
    if (token.endsWith('/')) return '(?:.*/)?'
    return token.length > 1 && at === tokens.length - 1 && (tokens[at - 1] ?? '/').endsWith('/') ? '.+' : '[^/]*'
  }
  if (token === '?') return '[^/]'
  if (token === '[' || token === '\\') return '(?!)'
  if (!token.startsWith('[')) return literal(token.slice(-1))
  const [, not, members = ''] = /^\[([!^])?(.*)\]$/s.exec(token) ?? []
  const set = members.replace(/\[:(\w+):\]|\\.|[^-]/gs, (member, name) => CLASSES[name] ?? literal(member.slice(-1)))
  return `(?!/)[${not ? '^' : ''}${set}]`
}

function literal(character: string): string {
  return `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`
}
