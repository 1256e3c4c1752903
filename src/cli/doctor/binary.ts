import {
  findNpm,
  gateError,
  gateProblem,
  installedBinary,
  managedVersion,
  missingBinary,
  probe,
  reportedVersion,
} from '../../cline/index.js'
import { chooseBinary } from '../binary-choice.js'
import { type Finding, fromError, ok, warning } from '../finding.js'

/** The binary is started afresh, since one that ran yesterday may not today. Nothing is installed or cached. */
export async function checkBinary(): Promise<Finding> {
  const { cli, options } = chooseBinary('cline')
  const binary = installedBinary(cli, options)
  if (!binary) {
    if (!managedVersion(cli)) throw missingBinary(cli)
    findNpm(cli.npmPath, options.env)
    const finding = fromError(missingBinary(cli), cli.autoInstall ? 'warning' : 'failed')
    return cli.autoInstall ? { ...finding, detail: `${finding.detail} The first session will install it.` } : finding
  }
  const initialize = await probe(binary, options.env)
  const problem = gateProblem(binary, initialize, options.layout)
  const name = `${reportedVersion(initialize) ?? 'Unknown version'} (${binary.source}) at ${binary.path}`
  if (!problem) return ok(`${name} passes the gate.`)
  if (binary.source === 'managed') throw gateError(`${name}\n${problem}`)
  return warning(
    `${name} is fresh-only: no resume and no approvals.\n${problem}`,
    'Run `oneworks adapter verify cline`, or set adapters.cline.cli.source to managed.',
  )
}
