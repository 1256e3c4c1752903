import { loadSettings } from '../../config/load.js'
import type { Settings } from '../../config/settings.js'
import { checkBinary } from '../doctor/binary.js'
import { checkDatabase, checkHistory, checkServer } from '../doctor/data.js'
import { proveSandbox } from '../doctor/sandbox.js'
import { checkConfig, checkCredentials, checkNode, checkTrust } from '../doctor/set-up.js'
import { type Finding, fromError, printFinding, skipped } from '../finding.js'
import type { JsonFlag } from '../flags.js'
import { printJson } from '../output.js'

type Check = () => Finding | Promise<Finding>

/** It only looks: no server is started, and nothing is installed or left in the home. */
export async function doctor(flags: JsonFlag): Promise<void> {
  const [cwd, env] = [process.cwd(), process.env]
  let settings: Settings | undefined
  const given = (check: (settings: Settings) => ReturnType<Check>): Check => {
    return () => (settings ? check(settings) : skipped('The config has to load first.'))
  }
  const checks: Record<string, Check> = {
    node: () => checkNode(process.versions.node),
    config: () => {
      settings = loadSettings(cwd, env)
      return checkConfig(cwd, env)
    },
    trust: given(() => checkTrust(cwd, env)),
    binary: given(checkBinary),
    credentials: given((loaded) => checkCredentials(loaded, env)),
    sandbox: given((loaded) => proveSandbox(loaded, env)),
    server: () => checkServer(env),
    database: () => checkDatabase(env),
    history: () => checkHistory(cwd, env),
  }
  const findings: (Finding & { name: string })[] = []
  for (const [name, check] of Object.entries(checks)) {
    const finding = await Promise.resolve().then(check).catch(fromError)
    findings.push({ name, ...finding })
    if (!flags.json) printFinding(name, finding)
  }
  const ok = findings.every((finding) => finding.status !== 'failed')
  if (flags.json) printJson({ ok, checks: findings })
  if (!ok) process.exitCode = 1
}
