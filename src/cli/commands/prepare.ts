import { gateProblem, handshakeOf, locateBinary, reportedVersion } from '../../cline/index.js'
import { chooseBinary, untilInterrupted } from '../binary-choice.js'
import type { JsonFlag } from '../flags.js'
import { printJson, printLine, printNote } from '../output.js'

export async function prepare(adapter: string, flags: JsonFlag): Promise<void> {
  const { cli, options } = chooseBinary(adapter)
  const binary = await locateBinary({ ...cli, autoInstall: true }, { ...options, signal: untilInterrupted() })
  const initialize = await handshakeOf(binary, options.layout, options.env)
  const version = reportedVersion(initialize)
  const problem = gateProblem(binary, initialize, options.layout)
  if (flags.json) return printJson({ source: binary.source, path: binary.path, version, gateProblem: problem })
  printLine(`Cline ${version ?? 'of an unknown version'} is at ${binary.path}`)
  if (problem) printNote(`${problem}\nTest it with \`oneworks adapter verify ${adapter}\`.`, 'yellow')
}
