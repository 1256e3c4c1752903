import { symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { edit, read, search, under, workspace } from '../../test/permissions/workspace.js'

under(
  'likely secrets ask, and their namesakes do not',
  {},
  {
    ask: `.oo.dev.config.json .env-local .env~ .env_prod .env.production.bak prod.env.old service-account.json
      my-app-firebase-adminsdk-a1.json client_secret_1.json id_rsa_work deploy_id_ed25519 secrets.prod.yaml
      .bash_history .vault-token token.json`
      .split(/\s+/)
      .map(read),
    allow: `.env.example .env.local.sample .env.d.ts environment.ts id_rsa.pub secrets.ts credentials.py history.ts
      service-account.ts service-account.example.json locales/auth.json .oo.config.json .git/config`
      .split(/\s+/)
      .map(read),
  },
  {
    'project/token.json': '{"refresh_token": "made-up-0123456789"}',
    'project/locales/auth.json': '{"password": "Your password"}',
  },
)

test("git's settings ask once they hold a credential", async () => {
  for (const [key, value, action] of [
    ['remote.origin.url', 'git@host.test:a/b.git', 'allow'],
    ['remote.origin.url', 'https://me:made-up@host.test/a.git', 'ask'],
    ['remote.origin.url', 'https://made_up_0123456789@host.test/a.git', 'ask'],
    ['http.extraheader', 'AUTHORIZATION: basic made-up', 'ask'],
  ]) {
    const { git, expectActions } = workspace()
    git('config', key, value)
    await expectActions({}, { [action]: [read('.git/config'), read('gitlink/config')] })
  }
})

test('in the home folder, what belongs to other programs stays closed', async () => {
  const { userHome, judge, expectActions } = workspace({
    'user/.config/tool/hosts.yml': 'token: needle',
    'user/.config/editor/init.lua': '',
    'user/notes.txt': 'plans',
  })
  const home = { cwd: userHome, project: userHome, mode: 'auto', sandbox: true } as const
  await expectActions(home, {
    allow: [read('notes.txt'), edit('notes.txt'), edit('site/.gitignore'), search('plans'), 'ls'],
    ask: [
      ...['.zsh_history', '.config/tool/hosts.yml', 'Library/Cookies/a'].map(read),
      ...['.bashrc', '.config/autostart/a.desktop', 'Library/LaunchAgents/a.plist'].map(edit),
      search('needle'),
      'touch a',
    ],
  })
  const { rights } = await judge('make', home)
  expect(rights).toMatchObject({ write: false })
  expect(rights?.guard.protectionOf(join(userHome, '.config'), true)).toBe('hidden')

  const cwd = join(userHome, '.config/editor')
  await expectActions({ ...home, cwd }, { allow: [edit('init.lua')], ask: [read('../tool/hosts.yml')] })
})

test('an added folder is part of the workspace, and a skill folder is for reading', async () => {
  const { root, judge, expectActions } = workspace()
  await expectActions(
    { mode: 'acceptEdits', addDirs: [join(root, 'outside')], skillFolders: [join(root, 'skills')] },
    { allow: [edit('out/file'), read('../skills/a.md')], ask: [read('out/.env'), edit('../skills/a.md')] },
  )
  const added = join(root, '.cache/library')
  const { rights } = await judge('ls', { sandbox: true, addDirs: [added] })
  expect(rights?.guard.protectionOf(join(added, '.env'), false)).toBe('hidden')
})

test('what git would run is protected wherever its settings put it, from the moment that they do', async () => {
  const { project, userHome, git, expectActions } = workspace({ 'project/scripts/check': '', 'user/a': '' })
  const files = ['hooks/pre-push', 'hooks/_/pre-commit', 'shared.cfg', 'scripts/check'].map(edit)
  const mode = 'acceptEdits'
  await expectActions({ mode }, { allow: [...files, edit('global-hooks/a')] })
  writeFileSync(join(userHome, '.gitconfig'), '[core]\nhooksPath = global-hooks\n')
  await expectActions({ mode }, { ask: [edit('global-hooks/a')] })
  git('config', 'core.hooksPath', 'hooks/_')
  git('config', 'include.path', '../shared.cfg')
  symlinkSync('../../scripts/check', join(project, '.git/hooks/pre-commit'))
  await expectActions({ mode }, { ask: files, allow: [edit('scripts/other')] })
})

test('what a plugin imports is protected as the plugin is', async () => {
  const { project, expectActions } = workspace({
    'project/guard.mjs': "import fs from 'fs'\nimport { a } from './lib/a.mjs'\nimport 'helper/x.js'",
    'project/lib/a.mjs': `export * from "../guard.mjs"\nrequire("./b")\nimport(\`./checks/\${name}.mjs\`)`,
    'project/lib/b.js': '',
    'project/node_modules/helper/x.js': '',
  })
  const mode = 'acceptEdits'
  await expectActions(
    { mode },
    {
      ask: ['lib/a.mjs', 'lib/b.js', 'lib/checks/new.mjs', 'node_modules/helper/y.js'].map(edit),
      allow: [edit('lib/c.js')],
    },
  )
  writeFileSync(join(project, 'lib/b.js'), "import './c.js'")
  await expectActions({ mode }, { ask: [edit('lib/c.js')] })
})
