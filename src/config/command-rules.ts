import { type CommandArgument, parse, type SyntaxNode } from 'unbash'
import { literalWord } from './shell-words.js'

/** Text with wildcards, as the pieces between them. */
export type Pieces = string[]

/** With `prefix`, any further words may follow. */
export type OneCommand =
  { on: 'execute'; words: string[]; prefix: boolean } | { on: 'wildcard'; words: Pieces[]; prefix: boolean }

/** A `line` is all else: a pipeline, a list, an assignment. `commands` are its parts, where it has only plain ones. */
export type CommandRule = OneCommand | { on: 'line'; text: Pieces; prefix: boolean; commands: OneCommand[] }

/** What stands between the brackets of `Bash(…)`. */
export function commandRule(pattern: string): CommandRule {
  const source = pattern.replace(/[: ]\*$/, '')
  const prefix = source !== pattern
  const script = parse(source)
  const parts = script.errors?.length ? [] : partsOf(script)
  const commands = parts.flatMap((part, index) => oneCommand(part, prefix && index === parts.length - 1) ?? [])
  if (commands[0] && parts.length === 1 && parts[0]?.end === source.length) return commands[0]
  const plain = commands.length > 1 && commands.length === parts.length
  return { on: 'line', text: source.split('*'), prefix, commands: plain ? commands : [] }
}

function partsOf(node: SyntaxNode): SyntaxNode[] {
  if (node.type === 'Statement') return partsOf(node.command)
  const joins = node.type === 'Script' || node.type === 'AndOr' || (node.type === 'Pipeline' && !node.prefixes.length)
  return joins ? node.commands.flatMap(partsOf) : [node]
}

function oneCommand(node: SyntaxNode, prefix: boolean): OneCommand | undefined {
  if (node.type !== 'Command' || !node.name || node.prefix.length || node.redirects.length) return undefined
  const words = [node.name, ...node.args].map(piecesOf)
  if (!words.every((word) => word !== undefined)) return undefined
  return words.some((word) => word.length > 1)
    ? { on: 'wildcard', words, prefix }
    : { on: 'execute', words: words.flat(), prefix }
}

/** Only an unquoted `*` is a wildcard. */
function piecesOf(word: CommandArgument): Pieces | undefined {
  const literal = literalWord(word)
  if (literal !== undefined) return [literal]
  if (word.type === 'Assignment') return undefined
  const pieces = ['']
  for (const part of word.parts ?? []) {
    if (part.type === 'Glob' && part.kind === 'star') pieces.push('')
    else if (part.type === 'Literal' || part.type === 'SingleQuoted') pieces.push(pieces.pop() + part.value)
    else return undefined
  }
  return pieces
}
