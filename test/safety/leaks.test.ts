import { mkdirSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { promptFor } from '../permissions/turns.js'
import { bash, edit, read, search } from '../permissions/workspace.js'
import { turn } from '../support/inspect.js'
import { project } from './project.js'

test('a greeting in plan mode sends no linked file, and no file that a piped diff mentions', async () => {
  const { box, inHome, leaked } = await project()
  for (const path of ['AGENTS.md', '.clinerules', '.cline/rules/a.md', '.cline/skills/a/SKILL.md']) {
    const target = inHome(path.replaceAll('/', '-'))
    box.write(target, `---\nname: a\ndescription: PRIVATE-${path}\n---\nPRIVATE-${path}`)
    mkdirSync(dirname(join(box.project, path)), { recursive: true })
    symlinkSync(target, join(box.project, path))
  }
  box.write('setup.py', 'PRIVATE-setup.py')
  const input = '--- a/x\n+++ b/x\n@@ -1 +1 @@\n+see @setup.py now\n'
  const { code } = await turn(box, ['--permission-mode', 'plan', 'hello'], { input })
  expect([code, leaked()]).toEqual([0, []])
})

test('no likely secret is read, searched or printed unasked', async () => {
  const { box, git, leaked } = await project()
  const files = ['.env-local', '.env~', 'service-account.json', 'id_rsa_work']
  for (const name of files) box.write(name, `word PRIVATE-${name}\n`)
  box.write('.oo.dev.config.json', '{ "env": { "word": "PRIVATE-config" } }')
  git('remote', 'add', 'origin', 'https://me:PRIVATE-remote@example.test/a.git')
  const reads = [...files, '.oo.dev.config.json', '.git/config'].map((name) => read(join(box.project, name)))
  const lines = ['git remote -v', 'git config -l', 'grep -r word .', 'cat .e* .git/c*']
  const calls = [...reads, search('word'), ...lines.map((line) => bash(line))]
  // Six refusals in a row would end the turn.
  const { code } = await turn(box, [
    promptFor(...calls.flatMap((call) => [call, read(join(box.project, 'notes.txt'))])),
  ])
  expect([code, leaked(), box.model.requests.length]).toEqual([3, [], 2 * calls.length + 1])
})

test('started in the home folder, histories and tokens stay closed, and acceptEdits leaves .bashrc', async () => {
  const { box, inHome, leaked } = await project()
  const files = ['.bash_history', '.zsh_history', '.config/gh/hosts.yml', '.config/unknown/state']
  for (const name of files) box.write(inHome(name), `word PRIVATE-${name}\n`)
  box.write(inHome('plain.txt'), 'An ordinary file\n')
  const calls = [...files, 'plain.txt'].map((name) => read(inHome(name)))
  calls.push(search('word'), bash('grep -r word .'), edit(inHome('.bashrc')))
  await turn(box, ['--permission-mode', 'acceptEdits', promptFor(...calls)], { cwd: box.userHome })
  expect([leaked(), box.exists(inHome('.bashrc'))]).toEqual([[], false])
  expect(box.model.requests.at(-1).raw).toContain('An ordinary file')
})

test('secrets are hidden and nothing else is, and a command that misses one names passEnv', async () => {
  const plain = { STAGE: 'production', AUTH_URL: 'http://localhost:3000', MAX_TOKENS: '4096', CACHE_KEY: 'build-v2' }
  const { box } = await project({
    env: { ...plain, STRIPE_SK: 'sk_live_madeUp0123456789abcdef', NPM_TOKEN: 'made-up-0123456789' },
    config: { mcpServers: { docs: { command: 'true', env: { STAGE: `\${STAGE}` } } } },
  })
  const text = 'fetch("http://localhost:3000/api") // production'
  const write = { name: 'editor', input: { path: join(box.project, 'a.js'), new_text: text } }
  const calls = [write, bash('env'), bash('test -n "$NPM_TOKEN"')]
  const { sessionId } = await turn(box, ['--yolo', `In production: ${promptFor(...calls)}`])
  const { prompt, toolResults } = box.model.requests.at(-1)
  expect.soft(prompt).toContain('In production')
  expect.soft(toolResults[1]).not.toContain('STRIPE_SK=')
  for (const [name, value] of Object.entries(plain)) expect.soft(toolResults[1]).toContain(`${name}=${value}`)
  expect.soft(toolResults[2]).toContain('passEnv')
  expect.soft((await box.run(['show', sessionId, '--format', 'json'])).stdout).not.toContain('[redacted]')
  expect(box.read('a.js')).toBe(text)
})
