import { basename } from 'node:path'
import { UNKNOWN_WORD, type Word } from './vocabulary.js'

const RUNNERS = new Set(
  'builtin busybox chronic command doas env exec ionice nice nohup npx setsid stdbuf sudo time timeout watch xargs'.split(
    ' ',
  ),
)
const SHELLS = new Set(['sh', 'bash', 'dash', 'ash', 'ksh', 'zsh', 'su'])

export const isOption = (word: Word | undefined): boolean => /^-./.test(word?.value ?? word?.text ?? '')

export function programOf(words: Word[]): string | undefined {
  const name = words[0]?.value
  return name === undefined ? undefined : basename(name).toLowerCase()
}

/** Whether its arguments are another command. */
export function isWrapper(program: string): boolean {
  return RUNNERS.has(program) || SHELLS.has(program) || ['eval', 'trap', 'find'].includes(program)
}

/** What a command may run in its turn: other commands, and shell scripts (undefined where one cannot be read). */
export function* wrappedBy(words: Word[]): Generator<Word[] | string | undefined> {
  const program = programOf(words) ?? ''
  const args = words.slice(1)
  const has = (option: RegExp): boolean => args.some(({ value }) => option.test(value ?? ''))
  const operands = args.filter((word) => !isOption(word))

  if (program === 'eval') {
    yield args.every(({ value }) => value !== undefined) ? args.map(({ value }) => value).join(' ') : undefined
  } else if (program === 'trap' || (SHELLS.has(program) && has(/^-[a-z]*c/))) {
    for (const { value } of operands) yield value
  } else if (SHELLS.has(program)) {
    const readsItsInput = operands.length === 0 || has(/^(-s?|\/dev\/stdin)$/)
    if (readsItsInput && !has(/^--(version|help)$/)) yield undefined
  } else if (program === 'find') {
    for (const [index, { value }] of args.entries()) {
      if (/^-(exec|ok)(dir)?$/.test(value ?? '')) yield args.slice(index + 1)
    }
  } else if (program === 'env' && has(/^(-[a-z]*S|--split-string)/)) {
    yield undefined
  } else if (RUNNERS.has(program) && !(program === 'command' && /^-[vV]$/.test(args[0]?.value ?? ''))) {
    for (const [index, word] of args.entries()) {
      if (isOption(word) || /^(\w+=|[\d.]+[smhd]?$)/.test(word.value ?? word.text)) continue
      yield [...args.slice(index), ...(program === 'xargs' ? [UNKNOWN_WORD] : [])]
      if (program === 'watch') yield word.value
      // After an option, the word may have been that option's value.
      if (!isOption(args[index - 1])) return
    }
  }
}
