import { mkdtempSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { answering, fakeNpm, handshake, writeProgram } from '../../../test/binary/programs.js'
import { layoutOf } from '../../platform/paths.js'
import { freshOnlyReason, gateProblem, recordVerdict } from './gate.js'
import { installedBinary, locateBinary } from './locate.js'

const env = { PATH: process.env.PATH }
const CLI = { source: 'managed', autoInstall: true, prepareOnInstall: false }
const ofVersion = (version) => handshake({ agentInfo: { name: 'cline', version } })

function scratch(source: string | Buffer = answering(), mode?: number) {
  const home = mkdtempSync(join(tmpdir(), 'ow gate-'))
  onTestFinished(() => rmSync(home, { recursive: true }))
  const [layout, path] = [layoutOf(home), writeProgram(join(home, 'cline'), source, mode)]
  const binary = () => installedBinary({ ...CLI, source: 'path', path }, { layout, env })
  return { home, layout, path, binary, reason: () => freshOnlyReason(binary(), layout, env) }
}

test.each([
  [handshake({ protocolVersion: 2 }), /ACP version 2/],
  [handshake({ agentInfo: { name: 'other', version: '3.0.76' } }), /calls itself "other"/],
  [handshake({ agentInfo: null }), /calls itself null/],
  [handshake({ agentCapabilities: {} }), /cannot load a session/],
  [null, /does not speak ACP/],
])('the handshake %j fails the gate, verified or not', (initialize, reason) => {
  const { binary, layout } = scratch()
  recordVerdict(binary(), layout, { version: '3.0.76' })
  expect(gateProblem(binary(), initialize, layout)).toMatch(reason)
})

test('another version passes only while that exact binary has a pass', () => {
  const { binary, layout, path } = scratch()
  const problem = (version) => gateProblem(binary(), ofVersion(version), layout)
  for (const version of ['3.0.54', '3.0.57', '3.0.65', '3.0.76']) expect(problem(version)).toBeNull()
  expect(problem('3.1.0')).toMatch(/Cline 3.1.0 is not one of the accepted versions/)
  expect(problem(undefined)).toMatch(/names no version/)

  recordVerdict(binary(), layout, { version: '3.1.0' })
  expect([problem('3.1.0'), problem('3.2.0')]).toEqual([null, expect.any(String)])
  recordVerdict(binary(), layout, null)
  expect(problem('3.1.0')).not.toBeNull()

  utimesSync(path, 1000, 1000)
  recordVerdict(binary(), layout, { version: '3.1.0' })
  const { ctimeMs } = statSync(path)
  while (statSync(path).ctimeMs === ctimeMs) utimesSync(writeProgram(path, readFileSync(path)), 1000, 1000)
  expect(problem('3.1.0')).not.toBeNull()
})

test('a binary is probed once, in a scratch home with no key, and again when it is replaced', async () => {
  const { home, path, layout, binary } = scratch()
  const log = `echo "$HOME|$OPENAI_API_KEY|$HTTPS_PROXY" >> '${home}/starts'`
  const reason = () => freshOnlyReason(binary(), layout, { ...env, HOME: home, OPENAI_API_KEY: 'made-up' })
  writeProgram(path, answering(handshake(), `echo a banner; ${log}`))
  expect([await reason(), await reason()]).toEqual([null, null])
  expect(readFileSync(join(home, 'starts'), 'utf8')).toMatch(/^.*oneworks-rig-.*\|\|http:\/\/127.0.0.1:\d+\n$/)
  writeProgram(path, '#!/bin/sh\necho "unknown option --acp" >&2\nexit 1\n')
  expect(await reason()).toMatch(/does not speak ACP/)
})

test.each([
  ['#!/bin/sh\nkill -KILL $$\n', 0o755, /killed at launch/],
  ['#!/bin/sh\nexit 137\n', 0o755, /killed at launch/],
  ['#!/bin/sh\nkill -ILL $$\n', 0o755, /illegal instruction/],
  ['#!/bin/sh\necho boom >&2\nkill -ABRT $$\n', 0o755, /SIGABRT.\nboom/],
  ['#!/no/such/loader\n', 0o755, /needs a loader/],
  [answering(), 0o644, /not executable/],
  // The first bytes of a Windows program.
  [Buffer.from('4d5a90000300000004000000ffff0000', 'hex'), 0o755, /not a program for this machine/],
])('a binary that cannot run is an error, not fresh-only: %#', async (source, mode, cause) => {
  const code = expect.stringMatching(/^launch_(failed|killed)$/)
  const problem = { code, message: expect.stringMatching(cause), hint: expect.any(String) }
  await expect(scratch(source, mode).reason()).rejects.toMatchObject(problem)
})

test('sessions that start together share one download, and one that leaves does not stop the rest', async () => {
  const { home, layout } = scratch()
  const cli = { ...CLI, npmPath: fakeNpm(home, answering()) }
  const leaving = new AbortController()
  const left = locateBinary(cli, { layout, env, signal: leaving.signal, onProgress: () => leaving.abort() })
  const others = Promise.all([1, 2, 3].map(() => locateBinary(cli, { layout, env })))
  await expect(left).rejects.toMatchObject({ code: 'cancelled' })
  expect(new Set((await others).map((binary) => binary.fingerprint)).size).toBe(1)
  expect(readFileSync(join(home, 'calls'), 'utf8').trim().split('\n').length).toBeLessThanOrEqual(2)
})

test.each([
  [{ autoInstall: false }, /adapter prepare cline@3.0.76/],
  [{ source: 'path', path: '/no/such/cline' }, /cli.path/],
  [{ source: 'system' }, /Install Cline/],
])('a missing binary names the next step: %j', async (cli, hint) => {
  const { layout } = scratch()
  const found = locateBinary({ ...CLI, ...cli }, { layout, env: { PATH: '.' } })
  await expect(found).rejects.toMatchObject({ code: 'binary_missing', hint: expect.stringMatching(hint) })
})
