import type { Problem } from './values.js'

/** The one error that users see: a stable code, the cause, and the next step. */
export class OneworksError extends Error {
  override readonly name = 'OneworksError'

  constructor(
    readonly code: string,
    message: string,
    readonly hint?: string,
  ) {
    super(message)
  }

  static from(problem: Problem): OneworksError {
    return new OneworksError(problem.code, problem.message, problem.hint)
  }
}

const DISK_HINT = 'Free some space, or make sure that the path is a writable folder, then run the command again.'
const DISK_FAULTS = /^(ENOSPC|EDQUOT|EROFS|EACCES|ENOTDIR|EFBIG|SQLITE_(FULL|READONLY|IOERR|CANTOPEN))/

export function toProblem(error: unknown): Problem {
  if (error instanceof OneworksError) {
    return { code: error.code, message: error.message, ...(error.hint ? { hint: error.hint } : {}) }
  }
  const message = error instanceof Error ? error.message : String(error)
  const code = systemCode(error) ?? ''
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code))
    return {
      code: 'database_corrupt',
      message: `The session database is damaged: ${message}.`,
      hint: 'Run `oneworks doctor`, which names the file and what to do.',
    }
  if (DISK_FAULTS.test(code)) return { code: 'disk_error', message: `The disk refused: ${message}`, hint: DISK_HINT }
  return { code: 'internal', message }
}

/** The `code` of a Node or SQLite error, such as `ENOENT`. */
export function systemCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null)?.code
  return typeof code === 'string' ? code : undefined
}

const WRONG_USAGE = new Set([
  'usage',
  'config_invalid',
  'credential_missing',
  'limit_exceeded',
  'attachment_refused',
  'session_not_found',
  'session_ambiguous',
  'name_taken',
  'fresh_only',
  'folder_missing',
  'model_unknown',
  'job_not_found',
])
const NEEDS_A_PERSON = new Set(['approval_required', 'login_required', 'trust_required'])

export function exitCodeFor(problem: Problem): number {
  if (WRONG_USAGE.has(problem.code)) return 2
  if (NEEDS_A_PERSON.has(problem.code)) return 3
  return problem.code === 'cancelled' ? 130 : 1
}
