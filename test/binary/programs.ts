import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'

export function writeProgram(path: string, source: string | Buffer, mode = 0o755) {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, source, { mode })
  return path
}

export const handshake = (change = {}) => ({
  protocolVersion: 1,
  agentInfo: { name: 'cline', version: '3.0.76' },
  agentCapabilities: { loadSession: true },
  ...change,
})

/** A shell script that answers `initialize` and nothing else. It starts in a hundredth of Cline's time. */
export const answering = (result: unknown = handshake(), first = '') =>
  `#!/bin/sh\n${first}\nread request\necho '${JSON.stringify({ jsonrpc: '2.0', id: 1, result })}'\nread rest\n`

/** A stand-in for npm that logs how it was called, runs `first`, and installs `binary` as the platform package. */
export function fakeNpm(folder: string, binary: string, first = '') {
  const contents = writeProgram(`${folder}/contents`, binary, 0o644)
  const target = `node_modules/@cline/cli-${process.platform}-${process.arch}/bin`
  const lines = [`echo "$PWD $*" >> '${folder}/calls'`, `mkdir -p ${target}`, first, `cp '${contents}' ${target}/cline`]
  return writeProgram(`${folder}/npm`, `#!/bin/sh\n${lines.join('\n')}\n`)
}
