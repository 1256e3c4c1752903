import { constants } from 'node:os'
import { OneworksError, systemCode } from '../../protocol/errors.js'
import type { Exit } from '../launch/process.js'

const ANOTHER = 'choose another version with adapters.cline.cli.version, or another binary with adapters.cline.cli.path'
const MACHINE = `${process.platform}-${process.arch}`

/** Says why a Cline binary died at launch, and what to do. */
export function explainExit(exit: Exit, path: string): OneworksError {
  const [cause, hint] = diagnose(exit, path)
  const killed = exit.signal !== null && exit.signal !== 'SIGILL'
  return new OneworksError(killed ? 'launch_killed' : 'launch_failed', `Cline could not start: ${path} ${cause}`, hint)
}

/** Whether the system ended the program, or never ran it. Otherwise the program chose to exit. */
export function couldNotRun(exit: Exit): boolean {
  return exit.code === null || exit.code >= 126 || exit.error !== undefined || isForeign(exit)
}

function diagnose(exit: Exit, path: string): [cause: string, hint: string] {
  const { code, error, stderr } = exit
  const signal = exit.signal ?? signalBehind(code)
  if (systemCode(error) === 'EACCES') {
    return ['is not executable.', `Run \`chmod +x\` on it, and check that its disk is not mounted noexec.`]
  }
  if (isForeign(exit)) {
    return [`is not a program for this machine (${MACHINE}).`, `Install Cline again on this machine, or ${ANOTHER}.`]
  }
  if (systemCode(error) === 'ENOENT' || /GLIBC_[\d.]+' not found|error while loading shared libraries/.test(stderr)) {
    return [
      'is gone, or needs a loader or a system library that this machine lacks.',
      "Check that the file exists. Cline's Linux builds need glibc, which Alpine does not have.",
    ]
  }
  if (signal === 'SIGILL') {
    return [
      'stopped on an illegal instruction: this processor lacks one that the build uses, usually AVX2.',
      `In a virtual machine, pass the host's processor through; on Apple Silicon, use an arm64 Node. Or ${ANOTHER}.`,
    ]
  }
  if (signal === 'SIGKILL') {
    return [
      'was killed at launch. macOS does that to a binary with a bad signature, and Linux when memory runs out.',
      process.platform === 'darwin'
        ? `Sign it with \`codesign --force --sign - "${path}"\`, or ${ANOTHER}.`
        : 'Free some memory (a Cline process needs about 200 MB), and check any security software.',
    ]
  }
  const said = (error?.message ?? stderr).trim().split('\n').slice(-5).join('\n').slice(-1000)
  const ending = signal ? `was ended by ${signal}` : error ? 'failed' : `exited with code ${code}`
  return [`${ending}.${said && `\n${said}`}`, `Install it again, or ${ANOTHER}.`]
}

/** When the kernel refuses a file's format, libc hands the file to `sh`, which then complains. */
function isForeign({ error, stderr }: Exit): boolean {
  // Node has no name for macOS's EBADARCH, 86.
  const refused = /^(ENOEXEC|Unknown system error -86)$/.test(systemCode(error) ?? '')
  return (
    refused || /Exec format error|cannot execute binary file|Bad CPU type|: 1: (Syntax error|.*\uFFFD)/.test(stderr)
  )
}

/** A wrapping shell reports a signal as 128 plus its number. */
function signalBehind(code: number | null): string | undefined {
  return Object.entries(constants.signals).find(([, number]) => code === 128 + number)?.[0]
}
