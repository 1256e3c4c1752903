import { expect, test } from 'vitest'
import { connect } from '../../src/library/index.js'
import { KEYS, runCommands, sandbox, terminal } from '../support/index.js'

test('a session is shared by the chat, the library and --print, and a chat that attaches outlives the server', async () => {
  const box = await sandbox({
    cline: { effort: 'high' },
    script: ({ prompt, step }) => {
      if (prompt.includes('And now')) return { text: 'Second answer.' }
      return step ? { text: 'First answer.' } : runCommands('touch made')
    },
  })
  const chat = terminal(box, ['--name', 'shared', 'Make a file'])
  await chat.waitFor('Allow once')

  const session = await connect({ cwd: box.project, env: box.env }).resume('shared')
  const [requestId] = (await session.transcript()).requests.keys()
  await session.answer(requestId, { decision: 'allow' })
  await chat.waitFor('First answer.')
  expect(chat.text()).not.toContain('Allow once')
  expect(box.exists('made')).toBe(true)

  expect(await box.run(['-p', '--resume', 'shared', '--effort', 'default', 'And now?'])).toMatchObject({
    code: 0,
    stdout: 'Second answer.\n',
  })
  expect(box.model.requests.map(({ raw }) => JSON.parse(raw).reasoning_effort)).toEqual(['high', 'high', undefined])
  await chat.waitFor(/› Make a file\s+✓ Run touch made\s+First answer.*› And now\?\s+Second answer./s)
  const { items } = await session.transcript()
  expect(items.map(({ kind }) => kind)).toEqual(['user', 'tool', 'assistant', 'notice', 'user', 'assistant'])
  const shown = await box.json(['show', 'shared', '--format', 'json'])
  expect(shown.items).toMatchObject(items.map(({ kind, text }) => ({ kind, text })))

  expect(await session.runCommand('echo own > own.txt')).toMatchObject({ status: 'completed' })
  expect(box.read('own.txt')).toBe('own\n')
  await chat.close()

  box.model.script = ({ prompt }) =>
    prompt.includes('slow') ? { text: 'Half of it', hang: true } : { text: 'Quick answer.' }
  await box.run(['-p', '--resume', 'shared', 'An earlier question'])
  await box.run(['-p', '--resume', '--background', 'A slow question'])
  const left = terminal(box, ['--resume'])
  await left.waitFor(/› An earlier question\s+Quick answer.\s+› A slow question\s+Half of it.*Working/s)
  left.type(KEYS.ctrlD)
  await left.waitFor(/Half of it\s+The turn goes on./)

  const again = terminal(box, ['--resume', 'shared'])
  await again.waitFor('Working')
  again.type(`Dropped${KEYS.ctrlQ}`)
  await again.waitFor('queued: Dropped')
  again.type(`/unqueue${KEYS.enter}Kept${KEYS.ctrlQ}`)
  await again.waitFor(/Withdrew 1 prompt.*queued: Kept/s)

  await box.run(['server', 'stop'])
  await again.waitFor('Not connected')
  expect(await box.json(['server', 'status', '--json'])).toMatchObject({ running: false })
  again.type(KEYS.enter)
  await again.waitFor('These prompts have not run')
  again.type(KEYS.enter)
  await again.waitFor(/› Kept.*Quick answer./s)
  expect(again.text().match(/Half of it|Dropped/g)).toEqual(['Half of it'])
})
