import { expect, it } from 'vitest'
import { runCommands, sandbox, steps } from '../support/index.js'
import { eventsOf, filesContaining, inBackground, statusOf, turn } from '../support/inspect.js'

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=='
const lastRequest = (box) => box.model.requests.at(-1)?.raw ?? ''

it('the model is told the result of a tool that finished just before a crash', async () => {
  const tools = ['echo $((1234 * 5678))', 'sleep 20'].flatMap((command) => runCommands(command).tools)
  const box = await sandbox({ script: steps({ tools }) })
  const session = await inBackground(box, '--yolo', 'multiply')
  await expect.poll(() => eventsOf(box, session, 'tool.ended')).toHaveLength(1)
  process.kill((await box.api.getSession({ session })).pid, 'SIGKILL')
  await expect.poll(() => statusOf(box, session)).toBe('dormant')
  box.model.script = () => ({ text: 'Fine.' })
  await turn(box, ['--resume', 'go on'])
  expect(lastRequest(box).match(/7006652/g)).toHaveLength(1)
})

it('an image stays in memory only with its prompt', async () => {
  const box = await sandbox({ config: { plugins: [{ id: './guard.mjs' }] } })
  box.write(
    `${box.home}/guard.mjs`,
    `export default { UserPromptSubmit: (_, { prompt }) => prompt === 'blocked' ? { continue: false, stopReason: 'No.' } : undefined }`,
  )
  box.write('shot.png', Buffer.from(PNG, 'base64'))
  const { sessionId: session } = await turn(box, ['first'])
  const imagesSentNext = async () => {
    box.model.script = () => ({ text: 'Fine.' })
    expect(await turn(box, ['--resume', session, 'next'])).toMatchObject({ code: 0 })
    return lastRequest(box).split(PNG).length - 1
  }
  const sendImage = async (prompt, script) => {
    box.model.script = script
    await inBackground(box, '--resume', session, '--yolo', '--attach', 'shot.png', prompt)
    await expect.poll(() => box.model.requests.at(-1).prompt).toContain(prompt)
  }

  expect(await turn(box, ['--resume', session, '--attach', 'shot.png', 'blocked'])).toMatchObject({
    error: { code: 'hook_blocked' },
  })
  await sendImage('killed before an answer', () => ({ hang: true }))
  await box.run(['kill', session])
  expect(await imagesSentNext()).toBe(0)

  await sendImage('sent again', () => ({ error: { status: 401, message: 'Who?' } }))
  await expect.poll(() => statusOf(box, session)).toBe('dormant')
  box.model.script = () => ({ text: 'Fine.' })
  await box.api.retryTurn({ session })
  await expect.poll(() => statusOf(box, session)).toBe('idle')
  expect(lastRequest(box).split(PNG).length - 1).toBe(1)

  await sendImage('worked on', steps(runCommands('true'), { error: { status: 400, message: 'No.' } }))
  await expect.poll(async () => (await eventsOf(box, session, 'turn.ended')).at(-1).status).toBe('failed')
  expect(await imagesSentNext()).toBe(2)

  await sendImage('unauthorised', () => ({ error: { status: 401, message: 'Who?' } }))
  await expect.poll(() => statusOf(box, session)).toBe('dormant')
  expect(await imagesSentNext()).toBe(3)
})

it('rm also removes what was stored for a first turn that was killed', async () => {
  const box = await sandbox({ script: () => ({ hang: true }) })
  box.write('shot.png', Buffer.from(PNG, 'base64'))
  const session = await inBackground(box, '--attach', 'shot.png', 'an unmistakable prompt')
  await expect.poll(() => box.model.requests).toHaveLength(1)
  const { nativeSessionId } = await box.api.getSession({ session })
  await box.run(['kill', session])
  box.model.script = () => ({ text: 'Fine.' })
  expect(await turn(box, ['--resume', session, 'again'])).toMatchObject({ code: 0 })
  expect(lastRequest(box)).not.toContain(PNG)
  await box.run(['rm', session])
  expect([nativeSessionId, 'unmistakable'].flatMap((text) => filesContaining(box.home, text))).toEqual([])
})
