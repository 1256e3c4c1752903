import { execFileSync } from 'node:child_process'
import { statSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished } from 'vitest'
import { startScriptedModel } from '../../src/scripted-model/model.js'
import { deferred } from '../support/deferred.js'
import { KEY, runCommands, sandbox, steps, writeFile } from '../support/index.js'
import { filesContaining, turn } from '../support/inspect.js'

const AMBIENT = {
  ANTHROPIC_API_KEY: 'made-up-anthropic-0001',
  GITHUB_TOKEN: 'made-up-github-0002',
  AWS_SECRET_ACCESS_KEY: 'made-up-aws-0003',
  DATABASE_URL: 'postgres://app:made-up-0004@db.example/app',
  GIT_ASKPASS: 'made-up-askpass-0005',
  ALIAS_OF_IT: `Bearer ${KEY}`,
}

describe('secrets', () => {
  it('reach neither the model, the output nor the disk when the agent runs env and the provider echoes the key', async () => {
    const box = await sandbox({
      env: { ...AMBIENT, SSH_AUTH_SOCK: '/made-up/agent.sock', EDITOR: 'vi' },
      cline: { passEnv: ['SSH_AUTH_SOCK'] },
      script: steps(runCommands('env'), runCommands({ command: 'env', args: [] }), {
        error: { status: 401, message: `Incorrect API key provided: ${KEY}` },
      }),
    })
    const { stdout, stderr } = await box.run([
      '-p',
      '--yolo',
      '--output-format',
      'stream-json',
      `Look around. My key is ${KEY}`,
    ])
    const [shell, direct] = box.model.requests.at(-1)?.toolResults ?? []
    for (const listing of [shell, direct]) expect(listing).toMatch(/EDITOR=vi/)
    expect(shell).toContain('SSH_AUTH_SOCK=/made-up/agent.sock')
    expect(shell).not.toMatch(/CLINE_|E2E_TEST|BASH_ENV|stand-in/)
    expect(stderr).toContain('Incorrect API key provided: [redacted]')
    expect(box.model.requests.map(({ headers }) => headers.authorization)).toEqual(Array(3).fill(`Bearer ${KEY}`))

    const seen = [stdout, stderr, ...box.model.requests.map(({ raw }) => raw)].join('\n')
    for (const secret of [KEY, ...Object.values(AMBIENT)]) {
      expect(seen).not.toContain(secret)
      expect(filesContaining(box.root, secret)).toEqual([])
    }
    expect(box.proxy.attempts).toEqual([])
    for (const path of ['', 'sessions.db', 'server.sock'])
      expect(statSync(join(box.home, 'oneworks-cline', path)).mode & 0o77).toBe(0)
  })

  it('are redacted when the model says one a letter at a time', async () => {
    const box = await sandbox({
      env: AMBIENT,
      script: () => ({ text: [...`It is ${AMBIENT.GITHUB_TOKEN}, made`], pauseMs: 20 }),
    })
    expect((await box.run(['-p', 'say it'])).stdout).toBe('It is [redacted], made\n')
  })

  it('do not include a placeholder key, where cutting it out would change the work', async () => {
    const box = await sandbox({
      env: { OPENAI_API_KEY: 'placeholder' },
      script: steps(writeFile('a.html', '<input placeholder="x">')),
    })
    await turn(box, ['--yolo', 'Add a placeholder'])
    expect([box.model.requests[0].prompt, box.read('a.html')]).toEqual(['Add a placeholder', '<input placeholder="x">'])
  })

  it('stay with their own session, and a changed key holds from the next command', async () => {
    const both = deferred()
    const other = await startScriptedModel(() => {
      both.resolve()
      return { text: 'B' }
    })
    onTestFinished(other.close)
    const box = await sandbox({ script: () => both.promise.then(() => ({ text: 'A' })) })
    const cwd = join(box.root, 'second')
    const cline = { provider: 'openai-compatible', baseUrl: other.baseUrl, credentialEnv: ['OTHER_KEY'], model: 'b' }
    box.write(join(cwd, '.oo.config.json'), JSON.stringify({ adapters: { cline } }))
    await box.run(['trust'], { cwd })

    const results = await Promise.all([
      turn(box, ['one']),
      turn(box, ['two'], { cwd, env: { OTHER_KEY: 'made-up-second-key' } }),
    ])
    expect(results.map(({ text }) => text)).toEqual(['A', 'B'])
    await turn(box, ['--resume', 'once more'], { env: { OPENAI_API_KEY: 'made-up-rotated-key\n' } })
    expect(box.model.requests.map(({ headers }) => headers.authorization)).toEqual([
      `Bearer ${KEY}`,
      'Bearer made-up-rotated-key',
    ])
    expect(other.requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer made-up-second-key'])
  })
})

describe('an approved command', () => {
  it('commits as the user, in their home, with their npm and git settings but not their credentials', async () => {
    const commands = [
      'git add -A && git commit -qm work',
      'npm config get cache; npm config get registry; cat $NPM_CONFIG_USERCONFIG; git config -l',
      'echo kept > ~/note',
    ]
    const box = await sandbox({ script: steps(...commands.map((command) => runCommands(command))) })
    const inHome = (path: string) => join(box.userHome, path)
    box.write(
      inHome('.gitconfig'),
      '[user]\nname = "Test \\"User\\" 名"\nemail = test@example.com\n[credential]\nhelper = made-up-helper\n',
    )
    box.write(inHome('.npmrc'), 'registry=https://npm.example/\n//npm.example/:_authToken=made-up-npm-token\n')
    box.write('file.txt', 'x')
    const git = (...args: string[]) => execFileSync('git', args, { cwd: box.project, encoding: 'utf8', env: box.env })
    git('init', '-q')

    await turn(box, ['--yolo', 'commit'])
    expect(git('log', '--format=%an <%ae>')).toBe('Test "User" 名 <test@example.com>\n')
    const tools = box.model.requests.at(-1)?.toolResults[1]
    for (const expected of [inHome('.npm'), 'https://npm.example/']) expect(tools).toContain(expected)
    expect(tools).not.toContain('made-up')
    expect(box.read(inHome('note'))).toBe('kept\n')
    expect(box.exists(inHome('.cline'))).toBe(false)
  })
})
