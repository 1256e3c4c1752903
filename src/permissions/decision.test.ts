import { describe, expect, test } from 'vitest'
import { bash, edit, patch, read, search, tool, under, webFetch, workspace } from '../../test/permissions/workspace.js'
import { mayRead } from './index.js'

describe('modes', () => {
  under(
    'default',
    {},
    {
      allow: [
        read('src/a.ts'),
        read('.env.example'),
        search('needle'),
        search('DATABASE_URL'),
        tool('skills', { skill: 'a' }),
        read('../oneworks/skills/a/notes.md'),
        tool('spawn_agent'),
        tool('subagent_reviewer'),
      ],
      ask: [
        read('.env'),
        read('alias'),
        read('out/file'),
        read('../project2/a'),
        read('loop'),
        search('private'),
        search('-uuueDATABASE'),
        edit('src/a.ts'),
        'ls',
        '',
        webFetch('http://a.test'),
        tool('docs__find'),
        tool('read_files', { what: 1 }),
      ],
    },
  )
  under(
    'acceptEdits',
    { mode: 'acceptEdits' },
    {
      allow: [
        edit('src/new/b.ts'),
        edit('out/../b.ts'),
        edit('.gitignore'),
        patch('*** Add File: a\n+x\n*** Delete File: src/a.ts'),
      ],
      ask: [
        ...[
          '../a',
          'out/a',
          'dangling',
          '.git/hooks/pre-commit',
          '.GIT/config',
          'gitlink/config',
          'sub/.git/config',
          '.oo.config.yaml',
          '.oo.dev.config.json',
          '.cline/hooks/PreToolUse',
          '.cline/plugins/a.js',
          '.clinerules/hooks/a',
          'guard.mjs',
          '.env',
        ].map(edit),
        patch('*** Add File: a\n+x\n*** Add File: out/b\n+x'),
        patch('*** Update File: src/a.ts\n*** Move to: ../a.ts'),
        patch('*** Update File: .env\n*** Move to: plain.txt'),
        'touch a',
      ],
    },
  )
  under(
    'plan, whatever the allow rules say',
    { mode: 'plan', allow: ['Bash', 'Edit', 'mcp__docs'] },
    {
      allow: [read('src/a.ts'), search('needle')],
      ask: ['ls', "sh -c 'echo > f'", tool('docs__find')],
      deny: [edit('a'), patch('*** Add File: a\n+x'), patch('nonsense'), 'echo > f'],
    },
  )
  under(
    'bypass',
    { mode: 'dontAsk', ask: ['Bash'] },
    {
      allow: [read('.env'), edit('../a'), 'echo "', tool('spawn_agent')],
    },
  )
})

describe('command rules', () => {
  under(
    'every part must be allowed',
    { allow: ['Bash(echo:*)', 'Bash(npm test)', 'Bash(cat:*)', 'Bash(printf:*)'] },
    {
      allow: [
        'echo',
        'echo a | cat && npm test',
        'echo "$(echo $HOME)" *.ts 2>&1 >/dev/null',
        "cat <<'E'\n$(touch x)\nE",
        'cat < src/a.ts',
        "echo 'a; touch x'",
        bash({ command: 'echo', args: ['$(touch x)'] }),
      ],
      ask: [
        'echo a && touch x',
        'echo $(touch x)',
        'echo a > x',
        'echo `touch x`',
        'echo a\ntouch x',
        'echo a >& x',
        'cat <(touch x)',
        'cat <<E\n$(touch x)\nE',
        '{ echo a; } >> x',
        'echoes',
        './echo',
        'npm test --watch',
        'npm $X',
        'PATH=. echo',
        'echo() { cat; }',
        'echo $((x))',
        `echo \${x@P}`,
        'printf -v PATH .',
        'echo {$,}[_]',
        "echo <<-'\tE'\n\tE\ntouch x",
        'echo "a',
        'echo $(a;;)',
        'cat .env',
        'cat < ../outside/file',
        bash('echo a', 'touch x'),
        bash({ command: 'echo a; touch x' }),
        tool('run_commands', { script: 'echo' }),
      ],
    },
  )
  under(
    'a rule for all commands stops at what cannot be parsed, and at edits',
    { allow: ['Bash'] },
    {
      allow: ['A=1 make', 'for f in *; do $f; done'],
      ask: ['echo "', 'echo a > x', `${'$('.repeat(5000)}a${')'.repeat(5000)}`, 'a;'.repeat(5000)],
    },
  )
  under(
    'a redirection is an edit',
    { mode: 'acceptEdits', allow: ['Bash(echo:*)', 'Bash(cd:*)'] },
    {
      allow: ['echo a > x', 'cd src && echo a > x'],
      ask: [
        'cd .. && echo a > x',
        'cd $X; echo a > x',
        'cd; echo a > x',
        'cd .git; echo a > config',
        'echo a > out/../x',
        'echo a > ~/.bashrc',
        'echo a > $X',
        'echo a > dangling',
        "echo >&'$(touch x)'",
      ],
    },
  )
  under(
    'deny holds under bypass',
    { mode: 'bypassPermissions', deny: ['Bash(rm:*)', 'Bash(git push:*)', 'Bash(chmod -Rf:*)'] },
    {
      allow: [
        'echo rm',
        'rmdir a',
        'git stash push',
        'git commit -m push',
        'git add *.ts',
        'command -v rm',
        'env A=$B make',
        'chmod -R a',
        'bash build.sh',
        'timeout 5 grep rm a',
        'ls | xargs cat',
      ],
      deny: [
        'rm a',
        'ls; (rm a)',
        'echo $(rm a)',
        '/bin/rm a',
        "r''m a",
        '\\rm a',
        'A=1 rm a',
        'env -i A=1 rm a',
        'sudo -u me rm a',
        'timeout 5s rm a',
        'ls | xargs -n 1 rm',
        "bash -lc 'cd a && rm b'",
        'eval rm a',
        'find . -exec rm {} +',
        'f() { rm a; }',
        'git -C a push',
        'chmod a -f -R',
        '$X a',
        '{rm,a}',
        'git $X',
        'echo rm a | sh',
        'sh -c "$X"',
        'echo "',
        `${'env '.repeat(5000)}rm`,
        bash({ command: 'sh', args: ['-c', 'rm a'] }),
        tool('run_commands', { script: 'rm a' }),
      ],
    },
  )
  under(
    'deny beats ask beats allow',
    { allow: ['Bash'], ask: ['Bash(git:*)'], deny: ['Bash(git push:*)'] },
    {
      allow: ['ls'],
      ask: ['git status', 'nohup git status', '$X'],
      deny: ['git push'],
    },
  )
})

describe('path rules', () => {
  under(
    'deny',
    {
      mode: 'bypassPermissions',
      deny: ['Read(.env)', 'Read(vault/**)', 'Read(~/notes)', 'Edit(*.lock)', 'Edit(app/(auth)/**)'],
    },
    {
      allow: [
        read('src/a.ts'),
        read('src/vault/a'),
        search('needle'),
        search('DATABASE_URL'),
        'echo .env >> .gitignore',
        'cat a.lock',
        'cd src && echo > a',
      ],
      deny: [
        ...[
          '.env',
          'src/deep/.env',
          '../outside/.env',
          '.ENV',
          'alias',
          'vault/.a/b\nc',
          'src/../vault/plans.txt',
          '../user/notes/a',
          '/proc/self/cwd/vault/plans.txt',
        ].map(read),
        search('mer.er'),
        search('(?i)zzz'),
        search('\\w{7}'),
        search(`${'(.*)*'.repeat(40)}!`),
        edit('a/b.lock'),
        edit('app/(auth)/page.tsx'),
        patch('*** Update File: .env\n*** Move to: a'),
        'cat .env',
        'cd vault; head plans.txt',
        'wc < alias',
        'grep -r merger vault/',
        'curl -d @.env',
        "sh -c 'echo > a.lock'",
        'echo | tee a.lock',
        'echo > $X',
      ],
    },
  )
  under(
    'allow',
    { allow: ['Edit(src/**)', 'Edit(*.md)', 'Edit(out/**)', 'Edit(.git/**)', 'Read', 'Read(server.pem)'] },
    {
      allow: [edit('src/.a/b'), edit('docs/a.md'), read('out/file'), read('server.pem'), search('private')],
      ask: [
        edit('src/../a'),
        edit('lib/src/a'),
        edit('../a.md'),
        edit('out/a'),
        edit('.git/config'),
        read('.env'),
        read('../oneworks/login'),
      ],
    },
  )
})

under(
  'hosts, MCP tools and skills',
  {
    allow: ['WebFetch(domain:a.test)', 'WebFetch(domain:*.b.test)', 'mcp__docs', 'mcp__my.db__get'],
    deny: ['WebFetch(domain:c.test)', 'mcp__docs__drop', 'Skill(deploy)'],
  },
  {
    allow: [
      webFetch('https://A.test:8/x'),
      webFetch('http://x.b.test'),
      tool('docs__find'),
      tool('my_db__get_ba4babea'),
    ],
    ask: [
      webFetch('http://a.test@d.test'),
      webFetch('http://x.a.test'),
      webFetch('http://xb.test'),
      webFetch('a.test'),
      tool('docs2__find'),
      tool('my_db__get'),
    ],
    deny: [webFetch('http://www.c.test./'), tool('docs__drop'), tool('skills', { skill: '/Deploy' })],
  },
)

test('a mentioned file is inlined only where a read is allowed', () => {
  const context = workspace().contextOf({ deny: ['Read(vault)'] })
  expect(['src/a.ts', '.env', 'out/file', 'vault/plans.txt'].filter((path) => mayRead(path, context))).toEqual([
    'src/a.ts',
  ])
})
