import { cpSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { StoredEvent } from '../../src/protocol/events.js'
import { fingerprint } from './cline-store.js'
import { inProcess } from './in-process.js'

const STORES = 'test/fixtures/stores'

async function importSample(name: string) {
  const box = inProcess()
  const source = join(box.root, 'moved here')
  cpSync(join(STORES, name), source, { recursive: true })
  const before = fingerprint(source)
  const listed = await box.list({ source, allProjects: true })
  return { ...box, source, before, listed, outcome: await box.importAll({ source, allProjects: true }) }
}

test.each(readdirSync(STORES).filter((name) => name.startsWith('v')))(
  'the store %s imports whole, as expected.json says, and stays untouched',
  async (name) => {
    const { source, before, listed, outcome, store, layout, sessionOf, eventsOf, itemsOf } = await importSample(name)
    const { sessions } = JSON.parse(readFileSync(join(source, 'expected.json'), 'utf8'))

    expect(outcome).toEqual({ imported: sessions.map(({ id }) => id).sort(), skipped: {} })
    expect(listed.sessions.filter((entry) => entry.importable && !entry.imported)).toHaveLength(sessions.length)
    for (const { id, title, cwd, directParentId, counts, tokens } of sessions) {
      const count = (kind: string, ...statuses: string[]) =>
        itemsOf(id).filter((item) => item.kind === kind && (!statuses.length || statuses.includes(item.status))).length
      expect(sessionOf(id)).toMatchObject({
        title,
        cwd,
        origin: 'imported',
        nativeSessionId: id,
        parentId: directParentId && sessionOf(directParentId).id,
        usage: tokens.inputTokens ? { ...tokens, costUsd: null } : null,
      })
      expect(count('user')).toBe(counts.storedMessages ? counts.userPrompts : 1)
      expect(count('reasoning')).toBe(counts.thinkingBlocks)
      expect(count('notice')).toBe(counts.errorNotices + counts.injectedUserMessages)
      expect(count('tool')).toBe(counts.toolCalls)
      expect(count('tool', 'failed', 'rejected')).toBe(counts.failedToolResults)
      expect(count('tool', 'interrupted')).toBe(counts.toolCallsWithoutResult)
      expect(itemsOf(id)[0]).toMatchObject({ kind: 'user', text: expect.not.stringContaining('user_input') })
      for (const event of eventsOf(id)) StoredEvent.parse(event)
    }
    expect(store.log.openTurns()).toEqual([])
    expect(fingerprint(source)).toEqual(before)
    expect(readdirSync(layout.scratch)).toEqual([])
  },
)

test('tools keep their true outcome and their images, and a provider error is no speech', async () => {
  const { itemsOf, eventsOf, sessionOf } = await importSample('v3.0.65-tools')

  const tools = itemsOf('1798894418478_tzINQ_cli').filter((item) => item.kind === 'tool')
  expect(tools[0]).toMatchObject({ subjects: ['./nope.sh'], status: 'failed', text: expect.stringContaining('127') })
  expect(tools.at(-1)?.images).toEqual([{ mediaType: 'image/png', data: expect.stringMatching(/^iVBOR/) }])
  const reused = itemsOf('1798894418995_xAH1m_cli').filter((item) => item.kind === 'tool')
  expect(reused.map((item) => item.text)).toEqual(['one\n', 'two\n', 'three\n'])
  expect(eventsOf('1798894419697_p5-6p_cli')).toMatchObject([
    { type: 'turn.started', text: 'Trigger a provider error', at: new Date(1798894419745).toISOString() },
    { type: 'notice', level: 'error', text: 'model not available' },
    { type: 'turn.ended', status: 'failed', usage: null },
  ])
  expect(sessionOf('1798894419697_p5-6p_cli').updatedAt).toBe(new Date(1798894419769).toISOString())
})

test('a refused tool is rejected, and a crash before the first reply keeps the prompt', async () => {
  const refused = await importSample('v3.0.57-rows-in-wal')
  expect(refused.itemsOf('1798894402540_AJoZf_cli')).toContainEqual(expect.objectContaining({ status: 'rejected' }))

  const killed = await importSample('v3.0.76-killed')
  expect(killed.eventsOf('1798894389381_ZnJUE_cli')).toMatchObject([
    { type: 'turn.started', text: 'Write a long essay' },
    { type: 'turn.ended', status: 'interrupted' },
  ])
})
