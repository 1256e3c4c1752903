import { existsSync, lstatSync } from 'node:fs'
import { basename, dirname, join, relative, resolve } from 'node:path'
import { attempt } from '../../platform/attempt.js'
import { blockedRead, blockedWrite } from './blocked.js'
import { ancestors, isFolder, realPath, within, withinAny } from './disk.js'
import { commandLine, hidesFailure, onlyShows, stepsOf, withoutText, wordsOf, writesTo } from './line.js'
import type { Blocked, Program } from './program.js'
import { isUnder, protectedPaths, type View } from './view.js'

const WRITE_FAILED = /read-only file system|resource busy|cross-device link|operation not permitted/i
const READ_FAILED =
  /permission denied|operation not permitted|no such file|not found|cannot find|can't open|does not exist|ENOENT|EACCES|ECONNREFUSED|connection refused|(couldn't|cannot) connect/i
/** These walk a tree and complain about each file that they cannot open. */
const SWEEP_COMPLAINT = /^(grep|rg|find|du|wc|ls):/

/** Each costs a look at the disk. */
const MOST_WORDS = 500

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
    .slice(-20)
  const setUp = exitCode === 1 && /^(bwrap|nsenter|sandbox-exec): .*/.exec(output)?.[0]
  if (setUp) return { what: 'read', detail: `The sandbox could not start the command (${setUp}).` }

  const writeFailed = complaints.some((text) => WRITE_FAILED.test(text))
  const code = withoutText(line)
  const hides = hidesFailure(code)
  const named = stepsOf(code).flatMap((step) => wordsOf(step).map((word) => ({ step, word })))
  for (const { step, word } of named.slice(0, MOST_WORDS)) {
    const path = judge.locate(word)
    const complained = complaints.some((text) => text.includes(basename(word)))
    const inHome = outcome.power !== 'open' && /^(~|\$\{?HOME\}?)(\/|$)/.test(word)
    if (writesTo(step, word)) {
      // A route such as /api/users is no file.
      const plausible = (hides || writeFailed) && dirname(path) !== '/' && existsSync(dirname(path))
      if ((plausible || complained || inHome) && judge.unwritable(path)) return blockedWrite(path, program.cwd)
    } else if (judge.unreadable(path) && !/^(echo|printf|git (check-ignore|ls-files|log))\b[^<`(]*$/.test(step)) {
      // A hidden folder and a tracked file's stand-in open without an error.
      const silent = judge.isHidden(path) && /^(cat|head|tail|cp|source|\.|sed|awk|base64|xxd|od)\s/.test(step)
      const glances = judge.isHidden(path) && /^(ls|find|stat|test|\[+)\s/.test(step) && !isFolder(path)
      if ((hides || complained || inHome || silent) && !glances) return blockedRead(path, program.cwd)
    }
  }
  if (onlyShows(line)) return undefined
  for (const text of complaints) {
    const paths = wordsOf(text.replace(/^[\w./-]+: (line \d+: )?/, '')).map(judge.locate)
    if (/read-only file system/i.test(text) || (exitCode !== 0 && WRITE_FAILED.test(text))) {
      const target = paths.find(
        (path) =>
          isNamedIn(text, path) &&
          (judge.unwritable(path) || (/resource busy/i.test(text) && judge.holdsProtected(path))),
      )
      if (target) return blockedWrite(target, program.cwd)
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
    holdsProtected: (folder: string): boolean => protectedPaths(view).some((path) => within(path, folder)),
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

function sharesTempFolder(path: string, other: string): boolean {
  const top = [path, ...ancestors(path)].find((folder) => /^\/(var\/)?tmp$/.test(dirname(folder)))
  return top !== undefined && within(other, top)
}
