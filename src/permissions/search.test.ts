import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { search, workspace } from '../../test/permissions/workspace.js'
import { scratchFolder } from '../../test/support/scratch-folder.js'
import { searchHits } from './search.js'

const FILES = {
  'project/.gitignore': 'scratch/\n',
  'project/scratch/secrets.json': 'ignored words',
  'project/.config/secrets.json': 'hidden words',
  'project/.oo.dev.config.json': '{"permissions": {"allow": ["Bash(needle)"]}}',
}

test('without ripgrep, Cline searches ignored folders, so they count', async () => {
  await workspace(FILES).expectActions(
    { env: { PATH: scratchFolder() } },
    { allow: [search('needle')], ask: [search('ignored'), search('hidden')] },
  )
})

test.skipIf(spawnSync('rg', ['--version']).error)('with ripgrep, they are never entered', async () => {
  const { project, expectActions } = workspace({ ...FILES, 'project/.ignore': '!.env\n' })
  await expectActions({}, { allow: [search('ignored')], ask: [search('hidden'), search('DATABASE_URL')] })
  const seen: string[] = []
  await searchHits({ folder: project, queries: ['a'], env: process.env, guarded: (file) => seen.push(file) < 0 })
  expect(seen.join()).toMatch('a.ts')
  expect(seen.join()).not.toMatch('scratch/')
})

test('other work goes on while a pattern that never ends is tried', async () => {
  let turns = 0
  const timer = setInterval(() => turns++, 1)
  const { action } = await workspace().judge(search(`${'(.*)*'.repeat(40)}!`))
  clearInterval(timer)
  expect(action).toBe('ask')
  expect(turns).toBeGreaterThan(10)
})
