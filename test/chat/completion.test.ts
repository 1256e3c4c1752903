import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { KEYS, sandbox, terminal } from '../support/index.js'
import { withOneworksOnPath } from '../support/path.js'

const SHELLS = [
  { shell: 'bash', args: ['--norc'], load: 'eval "$(oneworks completion bash)"' },
  { shell: 'zsh', args: ['-f'], load: 'autoload compinit; compinit -u; eval "$(oneworks completion zsh)"' },
  { shell: 'fish', args: ['--no-config'], load: 'oneworks completion fish | source' },
]

for (const { shell, args, load } of SHELLS) {
  const missing = spawnSync(shell, ['--version']).error
  test.skipIf(missing)(`${shell} completes commands, flags, choices, sessions and files`, async () => {
    const box = await sandbox()
    box.write('notes.txt', '')
    await box.api.openSession({ cwd: box.project, name: 'login $(bug)' })
    const tty = terminal(box, args, { program: shell, env: withOneworksOnPath(box) })
    tty.type(`${load}; echo load''ed${KEYS.enter}`)
    await tty.waitFor('loaded')
    for (const [typed, completed] of [
      ['hist', 'history'],
      ['history im', 'history import'],
      ['ls --runn', 'ls --running'],
      ['-p --permission-mode acc', '-p --permission-mode acceptEdits'],
      ['show log', 'show login\\ \\$\\(bug\\)'],
      ['--attach no', '--attach notes.txt'],
    ]) {
      tty.type(`oneworks ${typed}${KEYS.tab}`)
      await tty.waitFor(`oneworks ${completed}`)
      expect(tty.text()).not.toContain('error')
      tty.type('\x15')
    }
  })
}
