import { cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { SCRIPTED_USAGE, type Script } from '../../src/scripted-model/script.js'
import { clineBinary, runCommands, sandbox } from '../support/index.js'
import { bareCline } from './bare-cline.js'
import { fingerprint } from './cline-store.js'

const script: Script = ({ prompt, step }) => {
  if (prompt.includes('Run it') && step === 0)
    return { reasoning: 'Let me see.', ...runCommands('echo 购物车; exit 3') }
  return { text: prompt.includes('Run it') ? 'It failed with code three.' : 'Noted.' }
}

test('a store that Cline is using imports, is searched and exported, and later gains only its new turn', async () => {
  const box = await sandbox({ script })
  const cline = await bareCline(box)
  const nativeSessionId = await cline.create()
  await cline.prompt(nativeSessionId, 'Run it <now>')

  expect((await box.json(['history', 'list', '--json'])).sessions).toMatchObject([
    { nativeSessionId, title: 'Run it <now>', cwd: box.project, importable: true, imported: false, problem: null },
  ])
  const { imported } = await box.json(['history', 'import', '--all', '--json'])
  expect(imported).toEqual([{ nativeSessionId, sessionId: expect.any(String) }])
  const [{ sessionId }] = imported
  const first = await box.json(['show', sessionId, '--format', 'json'])
  expect(first.session.usage).toMatchObject({ inputTokens: 2 * SCRIPTED_USAGE.inputTokens })
  expect(first.items).toMatchObject([
    { kind: 'user', text: 'Run it <now>' },
    { kind: 'reasoning', text: 'Let me see.' },
    { kind: 'tool', name: 'run_commands', status: 'failed', text: expect.stringContaining('购物车') },
    { kind: 'assistant', text: 'It failed with code three.' },
  ])
  expect(await box.json(['search', '购物', '--json'])).toMatchObject([{ sessionId, title: 'Run it <now>' }])
  expect((await box.run(['show', sessionId, '--format', 'html'])).stdout).toContain('<p>Run it &lt;now&gt;</p>')
  expect((await box.run(['show', sessionId, '--format', 'markdown'])).stdout).toContain('### run_commands (failed)')

  await cline.close()
  const later = await bareCline(box)
  await later.load(nativeSessionId)
  await later.prompt(nativeSessionId, 'One more thing')
  await later.close()
  expect((await box.json(['history', 'import', nativeSessionId, '--json'])).imported).toEqual(imported)
  expect((await box.json(['show', sessionId, '--format', 'json'])).items).toMatchObject([
    ...first.items,
    { kind: 'user', text: 'One more thing' },
    { kind: 'assistant', text: 'Noted.' },
  ])
})

test('on 3.0.57, a fork and a resume give the model the old history and leave the source untouched', async () => {
  clineBinary('3.0.57')
  const box = await sandbox({ script, cline: { cli: { version: '3.0.57' } } })
  const cline = await bareCline(box, '3.0.57')
  const nativeSessionId = await cline.create()
  await cline.prompt(nativeSessionId, 'Run it')
  const [{ sessionId }] = (await box.json(['history', 'import', '--all', '--json'])).imported
  await cline.prompt(nativeSessionId, 'Said after the import')
  await cline.close()
  const before = fingerprint(cline.data)
  const promptsOf = async (id: string) =>
    (await box.json(['show', id, '--format', 'json'])).items.flatMap((item) => (item.kind === 'user' ? item.text : []))
  const modelSaw = () => box.model.requests.at(-1)?.raw

  const fork = await box.json(['-p', '--fork', sessionId, '--output-format', 'json', 'In the fork'])
  expect(fork).toMatchObject({ status: 'completed', usage: { inputTokens: SCRIPTED_USAGE.inputTokens } })
  expect(modelSaw()).toMatch(/Run it.*购物车.*code three.*Said after the import.*In the fork/s)

  expect(await box.run(['-p', '--resume', sessionId, 'In the original'])).toMatchObject({ code: 0 })
  expect(modelSaw()).toMatch(/Run it.*购物车.*code three.*Said after the import.*In the original/s)
  expect(modelSaw()).not.toContain('In the fork')
  expect(await promptsOf(fork.sessionId)).toEqual(['Run it', 'Said after the import', 'In the fork'])
  expect(await promptsOf(sessionId)).toEqual(['Run it', 'Said after the import', 'In the original'])
  expect(fingerprint(cline.data)).toEqual(before)

  // The two sides went apart, so each keeps its own memory.
  const later = await bareCline(box, '3.0.57')
  await later.load(nativeSessionId)
  await later.prompt(nativeSessionId, 'Said in Cline later')
  await later.close()
  const after = fingerprint(cline.data)
  const [beside] = (await box.json(['history', 'import', nativeSessionId, '--json'])).imported
  await box.run(['-p', '--resume', beside.sessionId, 'Beside it'])
  expect(modelSaw()).toMatch(/Said in Cline later.*Beside it/s)
  expect(modelSaw()).not.toContain('In the original')
  await box.run(['rm', beside.sessionId])
  await box.run(['server', 'stop'])
  await box.run(['-p', '--resume', sessionId, 'Back here'])
  expect(modelSaw()).toMatch(/In the original.*Back here/s)
  expect(modelSaw()).not.toContain('Said in Cline later')
  await box.run(['rm', sessionId])
  expect(fingerprint(cline.data)).toEqual(after)
})

test("another machine's sessions continue here when asked to, also after a crash or without their source, and a running turn is found", async () => {
  const box = await sandbox({ script })
  const source = join(box.root, 'backup')
  cpSync('test/fixtures/stores/v3.0.76-killed', source, { recursive: true })
  const importOne = async (id: string): Promise<string> =>
    (await box.json(['history', 'import', id, '--source', source, '--json'])).imported[0].sessionId
  const [midTool, whole] = [await importOne('1798894389977_csIh6_cli'), await importOne('1798894385849_QaJmI_cli')]

  const refused = await box.run(['-p', '--resume', midTool, '--output-format', 'json', 'Go on'])
  expect(refused.code).toBe(2)
  expect(JSON.parse(refused.stdout).error).toMatchObject({
    code: 'folder_missing',
    message: expect.stringContaining('/home/dev/shop'),
    hint: expect.stringContaining('--here'),
  })
  expect(await box.run(['-p', '--resume', midTool, '--here', 'Go on'])).toMatchObject({ code: 0 })
  expect(box.model.requests.at(-1)?.raw).toMatch(/Those are the files.*Run the slow tests.*Go on/s)
  expect(await box.json(['list', '--json'])).toMatchObject([{ id: midTool, cwd: box.project }])

  rmSync(source, { recursive: true })
  expect(await box.run(['-p', '--resume', whole, '--here', 'Go on'])).toMatchObject({ code: 0 })
  expect(box.model.requests.at(-1)?.raw).toMatch(/It is a small web shop.*Go on/s)
  await findsARunningTurn(box)
})

/** Across its pieces, and exports it. */
async function findsARunningTurn(box) {
  box.model.script = () => ({ text: ['The nee', 'dle is \x1b[31mhere'], pauseMs: 50, hang: true })
  const id = (await box.run(['-p', '--background', 'Look'])).stdout.trim()

  await expect.poll(() => box.json(['search', 'needle', 'is', '--json'])).toMatchObject([{ sessionId: id }])
  expect((await box.run(['search', 'needle'])).stdout).toBe(`${id}  Look\n  The needle is ␛[31mhere\n`)
  expect((await box.run(['show', id])).stdout).toContain('── Assistant\nThe needle is ␛[31mhere')
}
