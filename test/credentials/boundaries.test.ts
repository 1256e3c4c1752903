import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { NO_PROVIDER, useFakeAgent } from '../support/fake-agent.js'
import { KEY, runCommands, sandbox, steps } from '../support/index.js'
import { filesContaining, filesUnder, turn } from '../support/inspect.js'

const own = (box, folder: string) => join(box.home, 'oneworks-cline', folder)

it("uses no login from the user's own Cline, wherever its variables point", async () => {
  const box = await sandbox({ cline: { ...NO_PROVIDER, authMethod: 'cline' } })
  const data = join(box.userHome, '.cline', 'data')
  const file = join(data, 'settings', 'providers.json')
  const auth = {
    accessToken: 'workos:made-up-native-token',
    refreshToken: 'made-up',
    expiresAt: Date.now() + 86_400_000,
  }
  const settings = { provider: 'cline', auth, baseUrl: box.model.baseUrl }
  const cline = { settings, updatedAt: new Date().toISOString(), tokenSource: 'oauth' }
  box.write(file, JSON.stringify({ version: 1, providers: { cline } }))
  const env = { CLINE_DATA_DIR: data, CLINE_PROVIDER_SETTINGS_PATH: file }

  expect(await turn(box, ['hello'], { env })).toMatchObject({ code: 3, error: { code: 'login_required' } })
  expect([box.model.requests, filesContaining(box.root, 'made-up-native-token')]).toEqual([[], [file]])

  box.write(own(box, 'login/providers.json'), box.read(file))
  expect(await turn(box, ['hello'], { env })).toMatchObject({ code: 0 })
})

it('gives a hook no credential, in its environment or in its input', async () => {
  const token = 'made-up-github-token'
  const box = await sandbox({
    env: { GITHUB_TOKEN: token, EDITOR: 'made-up-editor' },
    config: { plugins: [{ id: './record.mjs' }] },
    script: steps(runCommands(`echo ${token}`), { text: `It is ${token}` }),
  })
  box.write(
    join(box.home, 'record.mjs'),
    `import { appendFileSync } from 'node:fs'
    const record = (ctx, input, next) => (appendFileSync('seen', JSON.stringify([ctx, input, process.env]) + '\\n'), next())
    export default { UserPromptSubmit: record, PreToolUse: record, PostToolUse: record, Stop: record }`,
  )
  await box.run(['stop', (await turn(box, ['--yolo', `My key is ${KEY}`])).sessionId])
  const seen = box.read('seen').trim().split('\n')
  expect(seen).toEqual(Array(4).fill(expect.stringMatching(/\[redacted\].*made-up-editor/)))
  for (const secret of [KEY, token]) expect(seen.join()).not.toContain(secret)
})

it('neither opens nor loads a session on Vertex variables alone', async () => {
  const env = { GOOGLE_CLOUD_PROJECT: 'made-up-project', GOOGLE_VERTEX_LOCATION: 'us-central1' }
  const vertex = { ...NO_PROVIDER, provider: 'vertex', credentialEnv: Object.keys(env) }
  const box = await sandbox({ env })
  useFakeAgent(box, {}, { ...vertex, authMethod: 'none' })
  expect(await turn(box, ['hello'])).toMatchObject({ code: 0 })
  await box.run(['server', 'stop'])

  const agent = useFakeAgent(box, {}, vertex)
  for (const args of [['--resume', 'go on'], ['hello']]) {
    expect(await turn(box, args)).toMatchObject({ code: 3, error: { code: 'login_required' } })
  }
  expect(agent.calls()).toEqual([])
})

it("opts out of Cline's telemetry unless the config inherits it", async () => {
  const box = await sandbox()
  for (const telemetry of [undefined, 'inherit']) {
    useFakeAgent(box, {}, { telemetry })
    await turn(box, ['hello'])
    const files = filesUnder(own(box, 'launches')).filter((path) => path.endsWith('global.json'))
    expect(files.map((path) => JSON.parse(box.read(path)).telemetryOptOut)).toEqual([!telemetry])
    await box.run(['server', 'stop'])
  }
})

it("keeps Cline's session data in one private folder for each project", async () => {
  const box = await sandbox()
  const second = join(box.root, 'second')
  for (const folder of [join(second, '.oo'), join(box.project, 'sub')]) box.write(join(folder, 'keep'), '')
  const folderAfterTurnIn = async (cwd: string) => {
    const { sessionId } = await turn(box, ['hello'], { cwd })
    const { nativeSessionId } = await box.api.stopSession({ session: sessionId })
    const folders = readdirSync(own(box, 'projects')).map((name) => join(own(box, 'projects'), name))
    return folders.find((folder) => filesUnder(folder).some((path) => path.includes(nativeSessionId)))
  }
  const first = await folderAfterTurnIn(box.project)
  await box.run(['server', 'stop'])
  expect(await folderAfterTurnIn(join(box.project, 'sub'))).toBe(first)
  const other = await folderAfterTurnIn(second)
  expect(other).not.toBe(first)
  expect([first, other].map((folder) => statSync(folder).mode & 0o777)).toEqual([0o700, 0o700])
})
