import { execFile } from 'node:child_process'
import { cpSync, readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { build } from 'rolldown'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { callTool, runCommands, sandbox, steps } from '../support/index.js'
import { withOneworksOnPath } from '../support/path.js'

const exec = promisify(execFile)

test('ask.mjs streams an answer and exits by itself', async () => {
  const box = await sandbox()
  const run = await exec(process.execPath, [resolve('examples/ask.mjs'), 'Why?'], { cwd: box.project, env: box.env })
  const [session] = await box.json(['list', '--json'])
  expect(run).toEqual({
    stdout: `Hello from the model.\n\nContinue with: oneworks --resume ${session.id}\n`,
    stderr: '',
  })
  expect(session).toMatchObject({ title: 'Why?', permissionMode: 'plan' })
})

test('fix-tests.ts edits and runs the tests in its own process, refuses the rest, and exits by itself', async () => {
  const edit = callTool('editor', { path: 'sum.cjs', old_text: 'a - b', new_text: 'a + b' })
  const box = await sandbox({ script: steps(runCommands('touch pwned'), edit, runCommands('npm test')) })
  box.write('package.json', JSON.stringify({ scripts: { test: 'node sum.cjs' } }))
  box.write('sum.cjs', "console.log('sum is', ((a, b) => a - b)(2, 3))\n")
  // Node 20 does not run TypeScript.
  const file = resolve('.cache/fix-tests.mjs')
  await build({ input: 'examples/fix-tests.ts', platform: 'node', external: ['oneworks-cline'], output: { file } })

  const { stdout, stderr } = await exec(process.execPath, [file], { cwd: box.project, env: box.env })
  expect(stdout).toMatch(
    /^run_commands touch pwned\neditor .*sum.cjs\nrun_commands npm test\nDone.\ncompleted, 80 output tokens\n$/,
  )
  expect(stderr).toBe('')
  expect(box.exists('pwned')).toBe(false)
  expect(box.model.requests.at(-1)?.toolResults.at(-1)).toContain('sum is 5')
  expect(await box.json(['server', 'status', '--json'])).toMatchObject({ running: false })
})

test("the CI job's steps configure a provider and review a branch", async () => {
  const box = await sandbox({ script: () => ({ text: 'No defects.' }) })
  const summary = join(box.root, 'summary.md')
  const env = { ...withOneworksOnPath(box), CI: 'true', GITHUB_BASE_REF: 'main', GITHUB_STEP_SUMMARY: summary }
  const shell = (script: string) => exec('bash', ['-ec', script], { cwd: box.project, env })
  const job = parse(readFileSync('examples/review.yml', 'utf8')).jobs.review
  const step = (name: string) => shell(job.steps.find((step) => step.name === name).run)
  cpSync('examples/review.sh', join(box.project, 'scripts/review.sh'))
  await shell(`git init -q && git config user.name Test && git config user.email test@example.com
    git commit -q --allow-empty -m base && git update-ref refs/remotes/origin/main HEAD
    echo 'a new line' > added.txt && git add added.txt && git commit -q -m change`)

  await step('Review')
  expect(box.read(summary)).toBe('No defects.\n')
  expect(box.model.requests[0]?.prompt).toContain('+a new line')

  box.write(join(box.home, '.oo.config.json'), '{}')
  await step('Configure')
  const { adapters } = JSON.parse(box.read(join(box.home, '.oo.config.json')))
  expect(adapters.cline).toEqual({ provider: 'anthropic', credentialEnv: ['ANTHROPIC_API_KEY'] })
})
