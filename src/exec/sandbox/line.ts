import type { Program } from './program.js'

const LONGEST_LINE = 20_000
/** Ways in which a line keeps a failure from showing. */
const HIDES_FAILURE =
  /[2&]>>?\s*(\/dev\/null|&-)|\/dev\/null\s+2>&1|\b(except|catch|rescue|suppress)\b|'error'|\b(test|\[+) +-[efrsd] |\[ -[efrsd] |\bexists|\b(curl|grep) +-\w*s/
const WRITES =
  /\b(touch|mkdir|tee|rm|rmdir|mv|ln|chmod|truncate|install|unlink|rename|makedirs)\b|\bsed\b.* -i|(write|append)_?(file|text|bytes)|['"][wax]b?\+?['"]/i
const SHOWS =
  /^(cat|head|tail|less|grep|egrep|rg|ls|wc|sort|uniq|cut|nl|echo|printf|diff|jq|true|false|exit|cd|pwd|sed -n|git (log|show|diff|grep|blame|status))(\s|$)/

export function commandLine({ argv }: Program): string {
  return argv.length === 3 && /^-\w*c$/.test(argv[1] ?? '') ? (argv[2] ?? '') : argv.join(' ')
}

/** Whether a line only prints files and text, so that an error message in its output is somebody else's. */
export function onlyShows(line: string): boolean {
  const bare = line.replace(/'[^']*'|"[^"$`]*"/g, '_').replace(/\d?>&\d|[\d&]?> *\/dev\/null/g, '')
  return !/[<>`]|\$\(/.test(bare) && stepsOf(bare).every((step) => SHOWS.test(step))
}

export function writesTo(step: string, word: string): boolean {
  const before = step.slice(0, step.lastIndexOf(word))
  if (/>\s*["']?$/.test(before)) return true
  if (/^(cp|rsync|ln|install)\s/.test(step)) return wordsOf(step.replace(/\d?>.*/, '')).at(-1) === word
  return /^(touch|mkdir|tee|rm)\s/.test(before) || (before !== '' && WRITES.test(step) && /[/.~]/.test(word))
}

/** Takes out the parts that are text, whatever files they name: commit messages, documents and search patterns. */
export function withoutText(line: string): string {
  return line
    .slice(0, LONGEST_LINE)
    .replace(/(\b(?:cat|tee|git)\b[^\n|]*?)<<-? *['"]?(\w+)['"]?([^\n]*)\n[\s\S]*?(\n\s*\2\b|$)/g, '$1$3')
    .replace(/(\s-a?m\s*|--message[= ])("[^"]*"|'[^']*')/g, '')
    .replace(/(\b(?:e?grep|rg)(?: +-[\w-]+(?:=\S+| \d+)?)* +)("[^"]*"|'[^']*'|[^\s;|&]+)/g, '$1_')
    .replace(/(\b(?:echo|printf)(?: +-\w+)?)(?: +(?:"[^"`(]*"|'[^']*'))+/g, '$1')
}

export function stepsOf(line: string): string[] {
  return line
    .slice(0, LONGEST_LINE)
    .split(/&&|\|\||[;|\n]/)
    .flatMap((step) => step.trim().replace(/^[({]\s*/, '') || [])
}

/** All that could be a path: each quoted string, and each run of characters between the marks of shells and code. */
export function wordsOf(text: string): string[] {
  const quoted = [/'([^'\n]*)'/g, /‘([^’]*)’/g, /"([^"\n]*)"/g].flatMap((pattern) =>
    [...text.matchAll(pattern)].flatMap(([, word = '']) => (/^[^()'"=]*[/.][^()'"=]*$/.test(word) ? [word] : [])),
  )
  const plain = text.replace(/\w+:\/\/\S+/g, '').match(/(?:\$\{HOME\}|[^\s'"‘’`()[\]{}<>=,:;&])+/g) ?? []
  const whole = /: (\/[^:'"]+): /.exec(` : ${text}`)?.[1]
  return [...new Set([...quoted, ...(whole ? [whole] : []), ...plain])]
    .filter((word) => !/^-|^\d+$/.test(word))
    .slice(0, 200)
}

export function hidesFailure(line: string): boolean {
  return HIDES_FAILURE.test(line)
}
