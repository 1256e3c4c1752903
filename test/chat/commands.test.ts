import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { SAMPLE } from '../mcp/servers.js'
import { KEY, KEYS, sandbox, terminal } from '../support/index.js'

test('files, skills and MCP prompts complete, !command runs unasked, $EDITOR writes, and Up recalls without the key', async () => {
  const box = await sandbox({
    config: { mcpServers: { it: SAMPLE } },
    script: () => ({ text: `Reply ${box.model.requests.length}.` }),
  })
  box.write('src/deep/heron-feeder.ts', 'export {}\n')
  box.write('.oo/skills/release/SKILL.md', '---\nname: release\ndescription: Cut a release\n---\nTag the ptarmigan.\n')
  box.write('my editor', `#!/bin/sh\ngrep -q begun "$1" && printf ', and\\n\\tfinished\\n' >> "$1"\n`)
  chmodSync(join(box.project, 'my editor'), 0o755)
  const chat = terminal(box, [], { env: { EDITOR: "'./my editor'" } })
  await chat.waitFor('vendor/test-model')

  chat.enter('!echo own $((40 + 2)) | tee own.txt')
  await chat.waitFor(/✓ Run echo own.*\n {2}│ own 42/)
  expect([box.read('own.txt'), box.model.requests.length]).toEqual(['own 42\n', 0])

  chat.type('Explain @hrnfee')
  await chat.waitFor('→ src/deep/heron-feeder.ts')
  chat.enter(`${KEYS.tab}now`)
  await chat.waitFor(/› Explain @src\/deep\/heron-feeder.ts now.*Reply 1/s)
  expect(box.model.requests[0]?.raw).toContain('own 42')

  chat.type('/rel')
  await chat.waitFor(/→ release +skill: Cut a release/)
  chat.enter(`${KEYS.tab}2.0`)
  await chat.waitFor('Reply 2.')
  expect(box.model.requests[1]?.prompt).toMatch(/ptarmigan.*2\.0|2\.0.*ptarmigan/s)

  chat.type(`wrong${KEYS.ctrlG}`)
  await chat.waitFor(/did not finish normally.*─\n {2}wrong\n─/s)
  chat.type(`${KEYS.ctrlU}begun${KEYS.ctrlG}`)
  await chat.waitFor(/begun, and\n.*finished/)
  chat.enter()
  await chat.waitFor('Reply 3.')
  expect(box.model.requests[2]?.prompt).toContain('begun, and\n\tfinished')

  chat.enter(`My key is ${KEY}, heron`)
  await chat.waitFor(/Reply 4.*4K in/s)
  chat.type('/it:')
  await chat.waitFor(/→ it:review +prompt: <file> \[focus\]/)
  chat.type(KEYS.ctrlU + KEYS.ctrlD)
  await chat.exited
  const kept = () =>
    readdirSync(box.home, { recursive: true })
      .filter((path) => path.endsWith('typed-prompts.json'))
      .map((path) => join(box.home, path))
  expect(kept().map((file) => [JSON.parse(readFileSync(file, 'utf8')).at(-1), statSync(file).mode & 0o077])).toEqual([
    ['My key is [redacted], heron', 0],
  ])

  const second = terminal(box, [])
  const recalled = () => {
    // The history is read in the background. Down keeps a second try from going past the newest prompt.
    second.type(KEYS.down + KEYS.up)
    return second.text()
  }
  await expect.poll(recalled).toContain('  My key is [redacted], heron')
  // No server is running for this chat yet.
  second.type(`${KEYS.ctrlC}/it:`)
  await second.waitFor('→ it:review')
  await box.run(['rm', '--force', (await box.json(['list', '--json']))[0].id])
  expect(kept()).toEqual([])
})

test('/new, /resume and /fork move between sessions, and what only looks leaves none behind', async () => {
  const box = await sandbox({
    cline: { effort: 'low' },
    config: { permissions: { deny: ['Bash(rm:*)'] }, mcpServers: { broken: { command: 'no-such-program' } } },
    script: () => ({ text: `Reply ${box.model.requests.length}.` }),
  })
  const chat = terminal(box, ['About herons'], { columns: 70 })
  await chat.waitFor(/Reply 1.*1K in/s)
  chat.enter('/mcp')
  await chat.waitFor(/broken +failed/)
  expect(JSON.parse(box.model.requests[0].raw).reasoning_effort).toBe('low')
  chat.enter('/effort high')
  chat.enter('/model')
  await chat.waitFor('Esc closes')
  chat.enter('typed/model')
  chat.enter('/status')
  await chat.waitFor(/Model +typed\/model\n +Effort +high.*Usage +1K in/s)

  chat.enter('/new')
  chat.enter('About geese')
  await chat.waitFor(/Resume with.*New session.*› About geese.*Reply 2.*1K in/s)
  expect(box.model.requests[1]).toMatchObject({ model: 'typed/model', raw: expect.not.stringContaining('herons') })
  expect((await box.json(['list', '--json']))[0].effort).toBe('high')

  chat.enter('/new')
  chat.enter('/permissions')
  await chat.waitFor(/Sandbox.*Deny +Bash\(rm:\*\)/s)
  chat.enter('/resume nowhere')
  await chat.waitFor(/✗ .*nowhere/)
  chat.enter('/resume')
  await chat.waitFor('→ About geese')
  chat.enter('her')
  await chat.waitFor(/› About herons.*Reply 1.\s+Resumed About herons/s)
  chat.enter('/fork copy')
  chat.enter('/effort default')
  chat.enter('And more')
  await chat.waitFor(/You are now in a copy.*Reply 3/s)
  expect(box.model.requests[2]?.raw).toContain('About herons')
  expect(JSON.parse(box.model.requests[2].raw)).not.toHaveProperty('reasoning_effort')
  chat.type(KEYS.ctrlD)
  await chat.exited

  const sessions = await box.json(['list', '--json'])
  expect(sessions.map(({ title }) => title).sort()).toEqual(['About geese', 'About herons', 'About herons'])
  expect(sessions[0]).toMatchObject({ name: 'copy', forkOf: expect.any(String) })
})
