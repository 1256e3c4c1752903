import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { deferred } from '../support/deferred.js'
import { callTool, clineBinary, runCommands, sandbox, steps, writeFile } from '../support/index.js'
import { eventsOf, inBackground, statusOf, turn } from '../support/inspect.js'

const inOneReply = (...replies) => ({ tools: replies.flatMap(({ tools }) => tools) })

it('a cancel keeps an edit behind a running command from being made', async () => {
  const box = await sandbox()
  box.model.script = steps(
    inOneReply(runCommands('touch started; sleep 20'), writeFile(join(box.project, 'late'), 'text')),
  )
  const session = await inBackground(box, '--yolo', 'first prompt')
  await expect.poll(() => box.exists('started')).toBe(true)
  box.model.script = () => ({ text: 'Fine.' })
  await box.api.sendPrompt({ session, text: 'second prompt' })
  await box.api.cancelTurn({ session })
  await box.api.runQueue({ session })
  await expect
    .poll(() => eventsOf(box, session, 'turn.ended'))
    .toMatchObject([{ status: 'cancelled' }, { status: 'completed' }])
  expect(box.exists('late')).toBe(false)
  expect(box.model.requests.at(-1).raw.match(/(first|second) prompt/g)).toEqual(['first prompt', 'second prompt'])
})

it('a session resumes after a skill or an MCP server that its flags name has been deleted', async () => {
  const box = await sandbox({ config: { mcpServers: { docs: { command: 'true' } } } })
  box.write('.oo/skills/review/SKILL.md', 'Review it.')
  expect(await turn(box, ['--include-skill', 'review', '--exclude-mcp-server', 'docs', 'one'])).toMatchObject({
    code: 0,
  })
  rmSync(join(box.project, '.oo/skills'), { recursive: true })
  box.configure({})
  expect(await turn(box, ['--resume', 'go on'])).toMatchObject({ code: 0 })
  for (const flags of [
    ['--include-skill', 'review'],
    ['--exclude-mcp-server', 'docs'],
  ])
    expect(await turn(box, ['--resume', ...flags, 'go on'])).toMatchObject({ error: { code: 'usage' } })
})

describe('a switch of mode', () => {
  it('holds for an edit that waits for an answer, and for one that has not begun', async () => {
    const box = await sandbox()
    const { id: session } = await box.api.openSession({ cwd: box.project })
    const planInMidTurn = async (permissionMode, ...calls) => {
      box.model.script = steps(inOneReply(...calls))
      await box.api.updateSession({ session, permissionMode })
      await box.api.sendPrompt({ session, text: 'edit' })
      await expect.poll(() => statusOf(box, session)).toBe('waiting')
      await box.api.updateSession({ session, permissionMode: 'plan' })
    }
    await planInMidTurn('default', writeFile(join(box.project, 'asked'), 'text'))
    await expect.poll(() => statusOf(box, session)).toBe('idle')
    await planInMidTurn(
      'acceptEdits',
      callTool('fetch_web_content', { requests: [{ url: box.model.url, prompt: 'Read it.' }] }),
      writeFile(join(box.project, 'allowed'), 'text'),
    )
    const { requestId } = (await eventsOf(box, session, 'request.opened')).at(-1)
    await box.api.answerRequest({ session, requestId, answer: { decision: 'deny' } })
    await expect.poll(() => statusOf(box, session)).toBe('idle')
    expect(['asked', 'allowed'].filter(box.exists)).toEqual([])
    expect(await eventsOf(box, session, 'tool.ended')).toMatchObject(Array(3).fill({ status: 'rejected' }))
  })

  it('ends a fresh-only turn that is still starting, since it could not ask', async () => {
    const gate = deferred()
    const config = { sessions: { maxLive: 1 } }
    const box = await sandbox({ config, script: () => gate.promise.then(() => ({ text: 'Done.' })) })
    await inBackground(box, 'take the only slot')
    await expect.poll(() => box.model.requests).toHaveLength(1)
    box.configure({ config, cline: { cli: { source: 'path', path: clineBinary('3.0.62') } } })
    box.model.script = steps(writeFile(join(box.project, 'unasked'), 'text'))
    const session = await inBackground(box, '--permission-mode', 'plan', '--max-requests', '2', 'edit')
    await expect.poll(() => statusOf(box, session)).toBe('queued')
    await box.api.updateSession({ session, permissionMode: 'default' })
    gate.resolve()
    await expect.poll(() => statusOf(box, session)).toBe('dormant')
    expect(box.exists('unasked')).toBe(false)
    expect(await eventsOf(box, session, 'turn.ended')).toMatchObject([{ error: { code: 'fresh_only' } }])
  })
})
