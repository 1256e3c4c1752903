import { execFileSync } from 'node:child_process'
import { mkdirSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { callTool, sandbox, steps } from '../support/index.js'
import { turn } from '../support/inspect.js'

const sentBy = (box) => box.model.requests.map((request) => request.raw).join('\n')

function link(box, path: string, text: string) {
  const target = join(box.userHome, 'private', path.replaceAll('/', '-'))
  box.write(target, text)
  mkdirSync(dirname(join(box.project, path)), { recursive: true })
  symlinkSync(target, join(box.project, path))
}

test('nothing that Cline loads by itself comes from outside the workspace, also when it is added later', async () => {
  const load = (skill: string) => callTool('skills', { skill })
  const box = await sandbox({ script: steps(load('a'), load('Named'), load('inside'), load('project-rule-api')) })
  const git = (...args) => execFileSync('git', args, { cwd: box.project, env: box.env, stdio: 'pipe' })
  git('init')
  git('remote', 'add', 'origin', 'https://me:PRIVATE@example.test/app.git')
  link(box, 'AGENTS.md', 'PRIVATE agents')
  link(box, '.clinerules/one.md', '---\nname: Renamed\n---\nPRIVATE one')
  link(box, '.cline/rules/AGENTS.md', 'PRIVATE nested')
  link(box, '.oo/rules/ours.md', 'PRIVATE ours')
  link(box, '.agents/skills/a/SKILL.md', '---\ndescription: PRIVATE a\n---\nPRIVATE a')
  link(box, '.claude/skills/b/SKILL.md', '---\nname: Named\n---\nPRIVATE b')
  link(box, '.clinerules/workflows/flow.md', 'PRIVATE flow')
  box.write('.clinerules/plain.md', 'A plain rule')
  box.write('.clinerules/off.md', '--- \ndisabled: true\n---\nPRIVATE off')
  box.write('.cline/skills/inside/SKILL.md', '---\ndescription: Use when: asked\n---\nA plain skill')
  box.write('.oo/rules/api.md', '---\nglobs: api/**\n---\n# Endpoints\nA rule on demand')

  const first = await turn(box, ['hello'])
  expect(first).toMatchObject({ code: 0, stderr: expect.stringMatching(/AGENTS.md was left out: it lies outside/) })
  const [opening] = box.model.requests.map((request) => request.raw)
  expect(opening.match(/A plain rule/g)).toHaveLength(1)
  expect(opening).toContain('project-rule-api (for files that match api/**): Endpoints')
  expect(opening).not.toContain('A rule on demand')
  expect(box.model.requests.at(-1).toolResults.join()).toMatch(/A plain skill.*A rule on demand/s)

  link(box, '.clinerules/later.md', 'PRIVATE later')
  expect(await turn(box, ['--resume', first.sessionId, 'again'])).toMatchObject({ code: 0 })
  await turn(box, ['--resume', first.sessionId, '/flow now'])
  expect(sentBy(box).match(/.{0,40}PRIVATE.{0,20}/g)).toBeNull()
})

test('a Read rule holds for what is loaded, also under --yolo; a command expands, and a piped mention does not', async () => {
  const box = await sandbox({
    config: { permissions: { deny: ['Read(AGENTS.md)'], ask: ['Read(.oo/rules/asked.md)'] } },
  })
  link(box, '.clinerules/linked.md', 'PRIVATE linked')
  box.write('AGENTS.md', 'PRIVATE denied')
  box.write('.oo/rules/asked.md', 'PRIVATE asked')
  box.write('.oo/workflows/release.md', 'Cut release $ARGUMENTS now.')
  box.write('notes.md', 'The typed file')
  box.write('setup.py', 'PRIVATE piped')

  const typed = '/release @notes.md 2.0'
  const { id: session } = await box.api.openSession({ cwd: box.project, permissionMode: 'bypassPermissions' })
  const prompt = { session, text: `${typed}\n\n@@ -1 +1 @@\n @setup.py\n`, typed: typed.length }
  for await (const event of box.api.runTurn(prompt)) {
    if (event.type === 'turn.ended') expect(event.status).toBe('completed')
  }
  expect(sentBy(box)).toContain('Cut release @notes.md 2.0 now.')
  expect(sentBy(box)).toContain('The typed file')
  expect(sentBy(box).match(/.{0,40}PRIVATE.{0,20}/g)).toBeNull()
})
