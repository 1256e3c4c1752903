import { cpSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Database } from '../../src/platform/sqlite.js'
import { StoredEvent } from '../../src/protocol/events.js'
import { Transcript } from '../../src/protocol/transcript.js'
import { inProcess } from './in-process.js'

const STORES = 'test/fixtures/stores'
const SEED = Number(process.env.FUZZ_SEED ?? 5)
const SCALE = Number(process.env.FUZZ_SCALE ?? 1)
const ARTIFACTS = readdirSync(STORES, { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.messages.json'))
  .sort()
  .map((name) => JSON.stringify({ ...JSON.parse(readFileSync(join(STORES, name), 'utf8')), origin: undefined }))

const oddValue = fc.oneof(
  fc.jsonValue({ maxDepth: 2, stringUnit: 'binary' }),
  fc.constantFrom(undefined, 1e308, -1, '\0', '\ud800', 'user', 'assistant', 'tool_use', 'image', { toString: 1 }),
)
const byteEdits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 8 })

function withBytes(bytes: Buffer, edits: [number, number][]) {
  for (const [place, byte] of edits) bytes[place % bytes.length] = byte
  return bytes
}

function withValues(json: string, edits: [number, unknown][]) {
  const artifact = JSON.parse(json)
  const slots: [Record<string, unknown>, string][] = []
  JSON.stringify(artifact, function (key, value) {
    if (key) slots.push([this, key])
    return value
  })
  for (const [place, value] of edits) {
    const [holder, key] = slots[place % slots.length]
    holder[key] = value
  }
  return JSON.stringify(artifact)
}

/** Each session is saved valid and with nothing left open, or has left no trace and has a known cause. */
async function expectAllOrNothing(box: ReturnType<typeof inProcess>, input: object) {
  const { imported, skipped } = await box.importAll(input)
  for (const code of Object.values(skipped)) expect(code).toMatch(/^history_/)
  expect([...box.store.sessions.list(undefined)]).toHaveLength(imported.length)
  expect(box.store.log.openTurns()).toEqual([])
  for (const id of imported) {
    const events = box.eventsOf(id)
    for (const event of events) StoredEvent.parse(event)
    expect(new Transcript(events).openTools).toEqual([])
    box.store.db.transaction(() => box.store.sessions.remove(box.sessionOf(id).id))
  }
  return imported.length
}

test('damaged artifacts crash nothing and are never imported in part', async () => {
  const box = inProcess()
  const sample = fc.constantFrom(...ARTIFACTS)
  const valueEdits = fc.array(fc.tuple(fc.nat(), oddValue), { minLength: 1, maxLength: 4 })
  const damaged = fc.oneof(
    { weight: 3, arbitrary: fc.tuple(sample, valueEdits).map((pair) => withValues(...pair)) },
    { weight: 1, arbitrary: fc.tuple(sample, byteEdits).map(([json, edits]) => withBytes(Buffer.from(json), edits)) },
  )
  const artifacts = fc.sample(damaged, { seed: SEED, numRuns: 1500 * SCALE })
  for (const [index, contents] of artifacts.entries()) {
    box.cline.add(`s${index}`)
    writeFileSync(box.cline.artifactOf(`s${index}`), contents)
    utimesSync(box.cline.artifactOf(`s${index}`), 0, 0)
  }

  const imported = await expectAllOrNothing(box, {})
  expect(imported).toBeGreaterThan(artifacts.length / 10)
  expect(imported).toBeLessThan(artifacts.length)
})

test('a damaged database crashes nothing, and fails closed or gives whole sessions', async () => {
  const box = inProcess()
  const source = join(box.root, 'sample')
  cpSync(join(STORES, 'v3.0.76-subagents', 'sessions'), join(source, 'sessions'), { recursive: true })
  cpSync(join(STORES, 'v3.0.76-subagents', 'db'), join(source, 'db'), { recursive: true })
  const database = join(source, 'db', 'sessions.db')
  const db = new Database(database)
  db.exec(`VACUUM INTO '${join(box.root, 'whole.db')}'`)
  db.close()
  const whole = readFileSync(join(box.root, 'whole.db'))
  const outcomes = new Set<string>()

  const edits = fc.array(fc.tuple(fc.noBias(fc.nat()), fc.nat(255)), { minLength: 10, maxLength: 40 })
  for (const damage of fc.sample(edits, { seed: SEED, numRuns: 100 * SCALE })) {
    rmSync(`${database}-wal`, { force: true })
    writeFileSync(database, withBytes(Buffer.from(whole), damage))
    const [problem] = (await box.list({ source, allProjects: true })).problems
    if (problem) expect(problem.code, problem.message).toMatch(/^history_(corrupt|schema)$/)
    else await expectAllOrNothing(box, { source, allProjects: true })
    outcomes.add(problem ? 'refused' : 'read')
  }
  expect(outcomes).toEqual(new Set(['refused', 'read']))
})
