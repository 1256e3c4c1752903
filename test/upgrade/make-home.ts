// Writes test/fixtures/homes/format-1.json.gz. Run it in a built checkout of commit 3869bd8, with this file copied in:
//   node scripts/run.mjs test/upgrade/make-home.ts <the file to write>
import { execFileSync } from 'node:child_process'
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import { filesUnder } from '../support/inspect.js'
import { createSandbox } from '../support/sandbox.js'

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=='
const box = await createSandbox({
  script: ({ prompt, step }) => {
    const command = /Run (touch \w+)/.exec(prompt)?.[1]
    if (command && step === 0) return { tools: [{ name: 'run_commands', input: { commands: [command] } }] }
    return { text: `Heard ${/\b[a-z]+(?=\.)/.exec(prompt)}.`, hang: prompt.includes('Please hang') }
  },
})
const { api, project: cwd } = box
const git = (...args) => execFileSync('git', ['-c', 'user.name=n', '-c', 'user.email=n@example.com', ...args], { cwd })
async function say(session, text, { scope, ...more } = {}) {
  for await (const { type, requestId } of api.runTurn({ session, text, ...more }))
    if (type === 'request.opened') await api.answerRequest({ session, requestId, answer: { decision: 'allow', scope } })
}
const open = async (options) => (await api.openSession({ cwd, ...options })).id

git('init', '-q')
git('commit', '-q', '--allow-empty', '-m', 'Start')
git('worktree', 'add', '-q', '../linked')
await say(await open({}), 'Remember the heron.')
await say(await open({ name: 'planning', permissionMode: 'plan' }), 'Plan the bridge.')
await say(await open({ name: 'image' }), 'See the dot.', { attachments: [{ name: 'dot.png', data: PNG }] })
await say(await open({ name: 'rules' }), 'Run touch forsession.', { scope: 'session' })
await say('rules', 'Run touch forproject.', { scope: 'project' })
await say(await open({ name: 'linked', cwd: join(box.root, 'linked') }), 'Work in the worktree.')
await api.sendPrompt({ session: await open({ name: 'queued' }), text: 'Please hang.' })
await api.sendPrompt({ session: 'queued', text: 'Then the otter.' })
while (!JSON.stringify(await api.readEvents({ session: 'queued' })).includes('Heard')) await sleep(50)
cpSync('test/fixtures/stores/v3.0.76-subagents', join(box.userHome, '.cline', 'data'), { recursive: true })
await box.run(['history', 'import', '--all', '--all-projects'])

// The server is killed, so that one turn is still running and much of the log is still in the WAL.
const sessions = await Promise.all((await api.listSessions({})).map(({ id }) => box.json(['show', id, '--json'])))
process.kill((await api.serverStatus({})).pid, 'SIGKILL')
await sleep(2000)
const wanted = filesUnder(box.root).filter(
  (path) => !/\/(launches|\.cline|\.git)(\/|$)|(\.lock|-shm|\.oo\.config\.json)$/.test(path),
)
const files = Object.fromEntries(wanted.map((path) => [relative(box.root, path), readFileSync(path, 'base64')]))
writeFileSync(process.argv.at(-1), gzipSync(JSON.stringify({ root: box.root, sessions, files })))
await box.close()
