// A day's work in three small projects, as a model would do it, to count the questions that it costs.
import { execFileSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import type { PermissionMode } from '../../src/protocol/modes.js'
import type { createSandbox } from '../support/sandbox.js'
import { promptFor } from './turns.js'

type Box = Awaited<ReturnType<typeof createSandbox>>
/** A string is a command. */
type Step = string | { name: string; input: unknown }
export type Day = { files: Record<string, string>; looking: Step[]; working: Step[] }

const SCRATCH = `/tmp/log-${randomUUID()}.txt`

const lines = (text: string) => text.trim().split(/\n\s*/)
const replace = (path: string, old_text: string, new_text: string) => ({
  name: 'editor',
  input: { path, old_text, new_text },
})
const commit = (message: string) =>
  `git commit -q -m "$(cat <<'EOF'\n${message}\n\nIt wasn't right (see the test).\nEOF\n)"`

/** The server writes its port to `port.tmp`. */
const serving = (start: string) => [
  { name: 'run_commands', input: { commands: [`${start} & echo $! > pid.tmp; wait`], background: true } },
  'until [ -s port.tmp ]; do sleep 0.1; done',
  'curl -sf --noproxy "*" "http://127.0.0.1:$(cat port.tmp)/" | grep 5',
  'kill "$(cat pid.tmp)"',
  'rm port.tmp pid.tmp',
]

const lookingAt = (source: string) =>
  lines(`
    pwd && ls -la
    git status
    git log --oneline -10
    git branch -a && git stash list && git remote -v
    git show --stat HEAD
    git diff HEAD --stat
    git ls-files | head -50
    git config user.name
    git blame ${source} | head
    git grep -n add
    git check-ignore .env
    cat README.md .gitignore
    find . -type f -not -path './.git/*' | sort | head -40
    grep -rn "add" --exclude-dir=.git --exclude=.env . | head -20
    grep -c secret README.md || true
    sed -n '1,20p' ${source}
    for f in $(git ls-files); do wc -l "$f"; done
    awk 'END { print NR }' ${source}
    du -sh . 2>/dev/null
    uname -a; date; which git`)

const finishing = (source: string) => [
  'git diff',
  `git add ${source}`,
  commit('fix(sum): add, not subtract'),
  "mkdir -p docs && cat > docs/usage.md <<'EOF'\n# Usage\nCall `add` with two numbers.\nEOF",
  ...lines(`
    echo '- Fixed add.' >> CHANGELOG.md
    sed -i.bak 's/small/tiny/' README.md && rm README.md.bak
    cp docs/usage.md docs/draft.md && mv docs/draft.md docs/guide.md
    git add -A && git status --short
    git commit -qm 'Describe the usage'
    git mv docs/guide.md docs/manual.md && git commit -qam 'Rename the guide'
    echo more >> README.md && git stash -q && git stash pop -q
    git restore README.md
    git commit -q --amend --no-edit
    git switch -q main
    git merge -q --no-ff -m 'Merge the fix' fix
    git tag v1.0.1
    git log --graph --oneline --all > ${SCRATCH} && tail -3 ${SCRATCH} && rm ${SCRATCH}
    test -z "$(git status --porcelain)"`),
]

const COMMON = { 'README.md': 'A small library.\n', '.env': 'PASSWORD=made-up\n' }

const node: Day = {
  files: {
    ...COMMON,
    '.gitignore': '.env\nnode_modules/\ndist/\n*.tmp\n*.tgz\n',
    '.npmrc': 'fund=false\naudit=false\nupdate-notifier=false\n',
    'package.json': JSON.stringify({
      name: 'sums',
      version: '1.0.0',
      type: 'module',
      scripts: { test: 'node --test', build: 'mkdir -p dist && cp src/sum.js dist/' },
    }),
    'src/sum.js': 'export const add = (a, b) => a - b\n',
    'src/server.js': `import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { add } from './sum.js'
const server = createServer((_, reply) => reply.end(String(add(2, 3))))
server.listen(0, '127.0.0.1', () => writeFileSync('port.tmp', String(server.address().port)))\n`,
    'test/sum.test.js':
      "import assert from 'node:assert'\nimport { add } from '../src/sum.js'\nassert.equal(add(2, 3), 5)\n",
    'packages/pad/package.json': '{"name": "pad", "version": "1.0.0"}',
  },
  looking: [
    ...lookingAt('src/sum.js'),
    ...lines(`
      node --version && npm --version
      node -p "require('./package.json').scripts"
      node --check src/sum.js
      grep -rn process.env src || echo none
      npm test 2>&1 | tail -20`),
  ],
  working: [
    'git switch -c fix',
    replace('src/sum.js', 'a - b', 'a + b'),
    ...lines(`
      npm install --offline ./packages/pad
      npm test
      npm run build && ls dist
      npm pack --silent && rm sums-*.tgz
      rm -rf dist node_modules`),
    ...serving('node src/server.js'),
    ...finishing('src/sum.js'),
  ],
}

const python: Day = {
  files: {
    ...COMMON,
    '.gitignore': '.env\n.venv/\n__pycache__/\n*.pyz\n*.tmp\n',
    'sums/__init__.py': 'def add(a, b):\n    return a - b\n',
    'sums/server.py': `import pathlib
import socketserver
from sums import add
class Page(socketserver.StreamRequestHandler):
    def handle(self):
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.0 200 OK\\r\\n\\r\\n%d" % add(2, 3))
server = socketserver.TCPServer(("127.0.0.1", 0), Page)
pathlib.Path("port.tmp").write_text(str(server.server_address[1]))
server.serve_forever()\n`,
    'test_sums.py': `import unittest
from sums import add
class Sums(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)\n`,
  },
  looking: [
    ...lookingAt('sums/__init__.py'),
    "python3 - <<'EOF'\nimport sums\nprint(sums.add(2, 3))\nEOF",
    ...lines(`
      python3 --version
      python3 -c "import sys; print(sys.path)"
      python3 -m ast sums/__init__.py | head
      python3 -m unittest 2>&1 | tail -20`),
  ],
  working: [
    'git switch -c fix',
    replace('sums/__init__.py', 'a - b', 'a + b'),
    ...lines(`
      python3 -m venv --without-pip .venv
      . .venv/bin/activate && python -m unittest -v
      python3 -m compileall -q sums
      python3 -m zipapp sums -m sums:add -o sums.pyz && rm sums.pyz
      find . -name __pycache__ -prune -exec rm -rf {} +`),
    ...serving('python3 -m sums.server'),
    ...finishing('sums/__init__.py'),
  ],
}

const c: Day = {
  files: {
    ...COMMON,
    '.gitignore': '.env\nbuild/\n*.tmp\n',
    Makefile: `all: build/check build/server
build/%: %.c sum.c
\tmkdir -p build && $(CC) -Wall $(CFLAGS) -o $@ $^
test: build/check
\tbuild/check\n`,
    'sum.c': 'int add(int a, int b) { return a - b; }\n',
    'check.c': 'int add(int, int);\nint main(void) { return add(2, 3) != 5; }\n',
    'server.c': `#include <netinet/in.h>
#include <stdio.h>
#include <unistd.h>
int add(int, int);
int main(void) {
  struct sockaddr_in at = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof at;
  int door = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(door, (void *)&at, size) || listen(door, 1) || getsockname(door, (void *)&at, &size)) return 1;
  FILE *file = fopen("port.tmp", "w");
  fprintf(file, "%d", ntohs(at.sin_port));
  fclose(file);
  for (char request[4096];;) {
    int client = accept(door, 0, 0);
    if (read(client, request, sizeof request) > 0) dprintf(client, "HTTP/1.0 200 OK\\r\\n\\r\\n%d", add(2, 3));
    close(client);
  }
}\n`,
  },
  looking: [
    ...lookingAt('sum.c'),
    ...lines(`
      cc --version | head -1
      make -n
      cc -fsyntax-only -Wall *.c
      cc -E sum.c | tail -3
      grep -n accept /usr/include/*/sys/socket.h /usr/include/sys/socket.h 2>/dev/null | head -3`),
  ],
  working: [
    'git switch -c fix',
    replace('sum.c', 'a - b', 'a + b'),
    ...lines(`
      make -j2
      make test
      rm -rf build
      CFLAGS=-O2 make all test 2>&1 | tail
      cd build && ls -l && ./check`),
    ...serving('build/server'),
    ...finishing('sum.c'),
  ],
}

export const DAYS = { Node: node, Python: python, C: c }

/** Makes the box's project the day's repository. The box's script must be `obeying`. */
export function prepare(box: Box, { files }: Day): void {
  box.write(join(box.userHome, '.gitconfig'), '[user]\nname = Test\nemail = test@example.test\n')
  for (const [path, text] of Object.entries(files)) box.write(path, text)
  execFileSync('sh', ['-c', 'git init -q -b main && git add -A && git commit -qm Begin'], {
    cwd: box.project,
    env: box.env,
  })
}

/** Takes the steps in a new session, and answers each question with "allow for this session". */
export async function live(box: Box, permissionMode: PermissionMode, steps: Step[]) {
  const { id: session } = await box.api.openSession({ cwd: box.project, permissionMode })
  const calls = steps.map((step) =>
    typeof step === 'string' ? { name: 'run_commands', input: { commands: [step] } } : step,
  )
  const outcome = { asked: [] as string[], failed: [] as string[], completed: 0 }
  let subject = ''
  for await (const event of box.api.runTurn({ session, text: promptFor(...calls) })) {
    if (event.type === 'tool.called') subject = event.call.subjects.join()
    if (event.type === 'tool.ended' && event.status === 'completed') outcome.completed++
    else if (event.type === 'tool.ended') outcome.failed.push(`${subject}: ${event.output}`)
    if (event.type !== 'request.opened' || event.request.kind !== 'approval') continue
    outcome.asked.push(`${subject}: ${event.request.reason}`)
    await box.api.answerRequest({
      session,
      requestId: event.requestId,
      answer: { decision: 'allow', scope: 'session' },
    })
  }
  return outcome
}
