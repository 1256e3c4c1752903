import type { CommandArgument, SyntaxNode } from 'unbash'

const PLAIN_SYNTAX = new Set(
  `Script Statement CompoundList AndOr Pipeline Time Negation Subshell BraceGroup Redirected If Elif While Command
   Word Literal SingleQuoted DoubleQuoted AnsiCQuoted Glob SimpleExpansion
   ProcessSubstitution Redirect FileDescriptor HereString HereDoc HereDocDelimiter HereDocBody`.split(/\s+/),
)
const REPEATING_SYNTAX = new Set(['While', 'For', 'ArithmeticFor', 'Select', 'Function'])

/** Whether the node only arranges commands and words. All else can set a variable, or run text as code. */
export function isPlain(node: SyntaxNode): boolean {
  switch (node.type) {
    case 'ParameterExpansion':
      return /^\$\{\w+\}$/.test(node.text)
    case 'CommandExpansion':
      // `${ command; }` runs in the shell itself, and only from Bash 5.3 on.
      return !node.text.startsWith('${')
    case 'BraceExpansion':
      // Braces are expanded first, so they can spell out another expansion.
      return !/[$`]|[a-z]\.\./i.test(node.text)
    default:
      return PLAIN_SYNTAX.has(node.type)
  }
}

/** Whether Bash may read the node differently from the parser, which is tolerant and only notes its errors. */
export function isBroken(node: SyntaxNode): boolean {
  switch (node.type) {
    case 'Script':
      return Boolean(node.errors?.length)
    case 'HereDocDelimiter':
      // The two can disagree about where a document with a stranger delimiter ends.
      return !/^[\w.-][\w. -]*$/.test(node.value)
    case 'Redirect':
      // Bash expands the word after `>&` twice.
      return node.operator === '>&' && !/^[\w./-]+$/.test(node.target?.text ?? '')
    default:
      return 'script' in node && node.script === undefined
  }
}

export function mayRepeat(node: SyntaxNode): boolean {
  return REPEATING_SYNTAX.has(node.type)
}

/**
 * The text of a word of the form `"$(cat <<'EOF' … EOF)"`, which is how models pass a commit message. It runs nothing
 * but `cat`, and its value is known. `line` is the text that the word is in.
 */
export function quotedDocument(word: CommandArgument, line: string): string | undefined {
  const [, , delimiter, body] = /^"\$\(\s*cat <<\s?(['"])(\w+)\1\n(.*?)\n\2\n\s*\)"$/s.exec(word.text) ?? []
  if (!delimiter || body === undefined || body.split('\n').some((text) => text.startsWith(delimiter))) return undefined
  // Bash 3, as on macOS, finds the end by counting brackets. It must not end early with more to expand, nor late.
  const endsEarly = body.replace(/(?<!\\)\([^()'"`\\#\n]*\)/g, '').includes(')') && /[$`"]/.test(body)
  const endsLate = line.slice(line.indexOf(word.text) + word.text.length).includes(')')
  return endsEarly || endsLate ? undefined : body.replace(/\n+$/, '')
}
