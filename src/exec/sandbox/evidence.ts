import { existsSync, lstatSync } from 'node:fs'
import { basename, dirname, join, relative, resolve } from 'node:path'
import { ancestors, realPath, within, withinAny } from './folders.js'
import { attempt, type Blocked, type Program } from './program.js'
import { isUnder, type View } from './view.js'

const WRITE_FAILED = /read-only file system|resource busy|cross-device link|operation not permitted/i
const READ_FAILED =
  /permission denied|operation not permitted|no such file|not found|cannot find|can't open|does not exist|ENOENT|EACCES|ECONNREFUSED|connection refused|(couldn't|cannot) connect/i
const NETWORK_FAILED =
  /network is unreachable|name resolution|resolve host|EAI_AGAIN|ENETUNREACH|ENOTFOUND|ECONNREFUSED|connection refused|(couldn't|failed to) connect|fetch failed/i
/** Ways in which a line keeps a failure from showing. */
const HIDES_FAILURE =
  /[2&]>>?\s*(\/dev\/null|&-)|\/dev\/null\s+2>&1|\b(except|catch|rescue|suppress)\b|'error'|\b(test|\[+) +-[efrsd] |\[ -[efrsd] |\bexists|\b(curl|grep) +-\w*s/
const WRITES =
  /\b(touch|mkdir|tee|rm|rmdir|mv|ln|chmod|truncate|install|unlink|rename|makedirs)\b|\bsed\b.* -i|(write|append)_?(file|text|bytes)|['"][wax]b?\+?['"]/i
const SHOWS =
  /^(cat|head|tail|less|grep|egrep|rg|ls|wc|sort|uniq|cut|nl|echo|printf|diff|jq|true|false|exit|cd|pwd|sed -n|git (log|show|diff|grep|blame|status))(\s|$)/
/** These walk a tree and complain about each file that they cannot open. */
const SWEEP_COMPLAINT = /^(grep|rg|find|du|wc|ls):/

export type Outcome = {
  program: Program
  view: View
  exitCode: number | null
  output: string
  /** What it could change: all that the user can, its working folders, or nothing. */
  power: 'open' | 'write' | 'none'
  userHome: string
  agentHome: string
}

export function commandLine({ argv }: Program): string {
  return argv.length === 3 && /^-\w*c$/.test(argv[1] ?? '') ? (argv[2] ?? '') : argv.join(' ')
}

export function blockedWrite(path: string, cwd: string): Blocked {
  return { what: 'write', detail: `The sandbox kept the command from changing ${shown(path, cwd)}.` }
}

export function blockedConnection(host: string | undefined): Blocked {
  return { what: 'network', detail: `The sandbox kept the command from connecting to ${host ?? 'the network'}.` }
}

export function showsNetworkFailure(output: string): boolean {
  return NETWORK_FAILED.test(output)
}

/** Whether a line only prints files and text, so that an error message in its output is somebody else's. */
export function onlyShows(line: string): boolean {
  const bare = line.replace(/'[^']*'|"[^"$`]*"/g, '_').replace(/\d?>&\d|[\d&]?> *\/dev\/null/g, '')
  return !/[<>`]|\$\(/.test(bare) && stepsOf(bare).every((step) => SHOWS.test(step))
}

/**
 * What the line and its output show to have been blocked. The kernel keeps no record of a refused open, so each path
 * that they name is checked against the view: a complaint counts only if the sandbox would really have caused it.
 */
export function blockedByEvidence(outcome: Outcome): Blocked | undefined {
  const { program, exitCode, output } = outcome
  const line = commandLine(program)
  const judge = judgeOf(outcome)
  const complaints = output
    .split('\n')
    .filter((text) => text.length < 2000 && (WRITE_FAILED.test(text) || READ_FAILED.test(text)))
    .slice(-50)
  const setUp = exitCode === 1 && /^(bwrap|nsenter|sandbox-exec): .*/.exec(output)?.[0]
  if (setUp) return { what: 'read', detail: `The sandbox could not start the command (${setUp}).` }

  const writeFailed = complaints.some((text) => WRITE_FAILED.test(text))
  const hides = HIDES_FAILURE.test(line)
  for (const step of stepsOf(withoutMessages(line))) {
    for (const word of wordsOf(step)) {
      const path = judge.locate(word)
      const complained = complaints.some((text) => text.includes(basename(word)))
      const inHome = outcome.power !== 'open' && /^(~|\$\{?HOME\}?)(\/|$)/.test(word)
      if (writesTo(step, word)) {
        if ((hides || complained || inHome || writeFailed) && judge.unwritable(path))
          return blockedWrite(path, program.cwd)
      } else if (judge.unreadable(path) && !/^(echo|printf|git (check-ignore|ls-files|log))\b[^<`(]*$/.test(step)) {
        // A hidden folder and a tracked file's stand-in open without an error.
        const silent = judge.isHidden(path) && /^(cat|head|tail|cp|source|\.|sed|awk|base64|xxd|od)\s/.test(step)
        if (hides || complained || inHome || silent) return blockedRead(path, program.cwd)
      }
    }
  }
  if (onlyShows(line)) return undefined
  for (const text of complaints) {
    const paths = wordsOf(text.replace(/^[\w./-]+: (line \d+: )?/, '')).map(judge.locate)
    if (/read-only file system/i.test(text) || (exitCode !== 0 && WRITE_FAILED.test(text))) {
      const named = paths.find(
        (path) =>
          isNamedIn(text, path) &&
          (judge.unwritable(path) || (/resource busy/i.test(text) && judge.holdsProtected(path))),
      )
      if (named) return blockedWrite(named, program.cwd)
      const unexplained =
        /read-only file system|cross-device link/i.test(text) && exitCode !== 0 && outcome.power !== 'open'
      if (unexplained && !paths.some((path) => isNamedIn(text, path))) return blockedWrite('a file', program.cwd)
    }
    const path = exitCode !== 0 && READ_FAILED.test(text) && !SWEEP_COMPLAINT.test(text) && paths.find(judge.unreadable)
    if (path) return blockedRead(path, program.cwd)
  }
  return blockedSignal(line, outcome)
}

function judgeOf({ program, view, power, userHome, agentHome }: Outcome) {
  const granted = [...view.readable, ...view.working, ...view.caches]
  const isHidden = (path: string): boolean => isUnder(path, view.hidden, view.opened)
  const isEndpoint = (path: string): boolean => power !== 'open' && attempt(() => lstatSync(path).isSocket()) === true
  const isPrivate = (path: string): boolean =>
    /^\/(dev|proc)(\/|$)/.test(path) ||
    (/^\/(var\/)?tmp(\/|$)/.test(path) && ![...granted, userHome].some((other) => sharesTempFolder(path, other)))
  return {
    isHidden,
    holdsProtected: (folder: string): boolean =>
      [...view.hidden, ...view.readOnly, ...view.gitConfigs].some((path) => within(path, folder)),
    /** Where a word would lead outside the sandbox. */
    locate(word: string): string {
      const named = resolve(
        program.cwd,
        word.replace(/^(~|\$\{?HOME\}?)(?=\/|$)/, () => userHome),
      )
      const path = within(named, agentHome) && !existsSync(named) ? join(userHome, relative(agentHome, named)) : named
      return realPath(path) ?? path
    },
    unreadable(path: string): boolean {
      if (!existsSync(path) || /^\/(dev|proc|tmp|var\/tmp)?$|^\/(dev|proc)\//.test(path) || within(path, agentHome))
        return false
      return isHidden(path) || isEndpoint(path) || !withinAny(path, granted)
    },
    unwritable(path: string): boolean {
      if (isHidden(path) || view.gitConfigs.includes(path) || isUnder(path, view.readOnly, view.working)) return true
      if (power === 'open') return false
      return withinAny(path, view.working) ? power === 'none' : !isPrivate(path) && !withinAny(path, view.caches)
    },
  }
}

/** A confined command sees only the session's confined processes. */
function blockedSignal(line: string, { output, power }: Outcome): Blocked | undefined {
  const pid = /kill: \(?(\d+)\)?(?: -|:) No such process/.exec(output)?.[1]
  if (power === 'open' || !pid || Number(pid) < 1000 || !line.includes('kill') || !existsSync(`/proc/${pid}`))
    return undefined
  return {
    what: 'write',
    detail: `The sandbox kept the command from signalling process ${pid}, which runs outside it.`,
  }
}

function blockedRead(path: string, cwd: string): Blocked {
  if (attempt(() => lstatSync(path).isSocket())) return blockedConnection(shown(path, cwd))
  return { what: 'read', detail: `The sandbox kept the command from reading ${shown(path, cwd)}.` }
}

/** Whether a word of an error message stands where a path does: in quotes, before a colon, or with a slash. */
function isNamedIn(text: string, path: string): boolean {
  const name = basename(path)
  const asPath = [
    `/${name}`,
    `'${name}'`,
    `‘${name}’`,
    `"${name}"`,
    `: ${name}: `,
    `create ${name}: `,
    `file ${name}: `,
  ]
  return (
    asPath.some((form) => text.replace(/^\/\S+: /, ': ').includes(form)) &&
    !/^(E[A-Z]+|\w*Error|error|fatal)$/.test(name)
  )
}

function writesTo(step: string, word: string): boolean {
  const before = step.slice(0, step.lastIndexOf(word))
  if (/>\s*["']?$/.test(before)) return true
  if (/^(cp|rsync|ln|install)\s/.test(step)) return wordsOf(step.replace(/\d?>.*/, '')).at(-1) === word
  return /^(touch|mkdir|tee|rm)\s/.test(before) || (before !== '' && WRITES.test(step) && /[/.~]/.test(word))
}

function sharesTempFolder(path: string, other: string): boolean {
  const top = [path, ...ancestors(path)].find((folder) => /^\/(var\/)?tmp$/.test(dirname(folder)))
  return top !== undefined && within(other, top)
}

/** A commit message may name any file. */
function withoutMessages(line: string): string {
  return line.replace(/(\s-a?m\s*|--message[= ])("\$\(cat <<-?'?(\w+)[\s\S]*?\n\3\s*\)"|"[^"]*"|'[^']*')/g, '')
}

function stepsOf(line: string): string[] {
  return line
    .slice(0, 20_000)
    .split(/&&|\|\||[;|\n]/)
    .flatMap((step) => step.trim().replace(/^[({]\s*/, '') || [])
}

/** All that could be a path: each quoted string, and each run of characters between the marks of shells and code. */
function wordsOf(text: string): string[] {
  const quoted = [/'([^'\n]*)'/g, /‘([^’]*)’/g, /"([^"\n]*)"/g].flatMap((pattern) =>
    [...text.matchAll(pattern)].flatMap(([, word = '']) => (/^[^()'"=]*[/.][^()'"=]*$/.test(word) ? [word] : [])),
  )
  const plain = text.replace(/\w+:\/\/\S+/g, '').match(/(?:\$\{HOME\}|[^\s'"‘’`()[\]{}<>=,:;&])+/g) ?? []
  const whole = /: (\/[^:'"]+): /.exec(` : ${text}`)?.[1]
  return [...new Set([...quoted, ...(whole ? [whole] : []), ...plain])]
    .filter((word) => !/^-|^\d+$/.test(word))
    .slice(0, 200)
}

function shown(path: string, cwd: string): string {
  return within(path, cwd) && path !== cwd ? relative(cwd, path) : path
}
