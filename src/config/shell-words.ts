import type { CommandArgument, WordPart } from 'unbash'

/** What a program receives for this word, or undefined when that is only known once the shell runs. */
export function literalWord(word: CommandArgument): string | undefined {
  if (word.type === 'Assignment') return undefined
  return (word.parts ?? []).every(isLiteral) ? word.value : undefined
}

function isLiteral(part: WordPart): boolean {
  if (part.type === 'DoubleQuoted') return part.parts.every(isLiteral)
  return part.type === 'Literal' || part.type === 'SingleQuoted'
}

/** The shell line that passes exactly these words. */
export function shellLine(words: string[]): string {
  const quote = (word: string, index: number): string =>
    /^[\w@%+:,./=-]+$/.test(word) && !(index === 0 && word.includes('=')) ? word : `'${word.replaceAll("'", "'\\''")}'`
  return words.map(quote).join(' ')
}
