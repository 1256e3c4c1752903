import { isAccepted, locateBinary, type Outcome, recordVerdict, runChecks } from '../../cline/index.js'
import { chooseBinary, untilInterrupted } from '../binary-choice.js'
import { printFinding } from '../finding.js'
import type { JsonFlag } from '../flags.js'
import { printJson, printLine, printNote } from '../output.js'

export async function verify(adapter: string, flags: JsonFlag): Promise<void> {
  const { cli, options } = chooseBinary(adapter)
  const signal = untilInterrupted()
  const binary = await locateBinary(cli, { ...options, signal })
  printNote(`Testing ${binary.path} offline, with a scripted model…`)
  const onOutcome = flags.json ? undefined : (outcome: Outcome): void => printFinding(outcome.name, outcome)
  const { passed, version, checks } = await runChecks(binary, { env: options.env, onOutcome, signal })
  recordVerdict(binary, options.layout, passed ? { version } : null)
  if (!passed) process.exitCode = 1
  if (flags.json) return printJson({ passed, source: binary.source, path: binary.path, version, checks })
  const name = version ? `Cline ${version}` : 'This binary'
  if (passed) printLine(`${name} passed, and can hold persistent sessions until the file is replaced.`)
  else if (version && isAccepted(version)) printLine(`${name} failed, although its version is an accepted one.`)
  else printLine(`${name} failed, and ${binary.source === 'managed' ? 'cannot be used' : 'is fresh-only at best'}.`)
}
