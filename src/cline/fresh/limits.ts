import type { Layout } from '../../platform/paths.js'
import { OneworksError } from '../../protocol/errors.js'
import { approvesAll, type PermissionMode, type RuleLists } from '../../protocol/modes.js'
import { freshOnlyReason } from '../binary/gate.js'
import type { Binary } from '../binary/locate.js'
import type { ProcessSpec } from '../process-spec.js'

const WAYS_OUT = 'Accept the binary with `oneworks adapter verify cline`, or use the managed one (cli.source: managed)'

/** Why this binary is fresh-only, or null. It throws when the session asks for what such a run cannot give. */
export async function checkFreshOnly(
  session: { nativeSessionId: string | null; rules: RuleLists },
  { settings, callerEnv }: ProcessSpec,
  binary: Binary | undefined,
  mode: PermissionMode,
  layout: Layout,
): Promise<string | null> {
  const reason = !binary || binary.source === 'managed' ? null : await freshOnlyReason(binary, layout, callerEnv)
  if (!reason) return null
  if (session.nativeSessionId) throw cannot(reason, 'continue a session')
  if (!approvesAll(mode) && mode !== 'plan') {
    throw cannot(
      reason,
      `ask for approval, as the mode ${mode} needs`,
      ', or run with --yolo or --permission-mode plan',
    )
  }
  if (settings.permissions.deny.length + session.rules.deny.length > 0) throw cannot(reason, 'enforce your deny rules')
  return reason
}

export function cannot(reason: string, what: string, furtherWays = ''): OneworksError {
  return new OneworksError(
    'fresh_only',
    `${reason} So it runs fresh-only, and cannot ${what}.`,
    `${WAYS_OUT}${furtherWays}.`,
  )
}

export function notResumable(reason: string): OneworksError {
  const hint = `Start a new session. To resume in future: ${WAYS_OUT.replace('A', 'a')}.`
  return new OneworksError('fresh_only', `This session is fresh-only, and cannot be continued. ${reason}`, hint)
}
