import { join } from 'node:path'
import { expect, it } from 'vitest'
import { scratchFolder } from '../../../test/support/scratch-folder.js'
import { repositoryAt, withoutCredentials } from './repository.js'

it('takes every kind of token out of a git config, and nothing else', () => {
  const plain = '[core]\n\tbare = false\n[remote "a"]\n\turl = ssh://git@git.example/a\n\tpushurl = git@git.example:a\n'
  const secret = [
    '[remote "b"]\n\turl = https://made-up@git.example/b',
    '[url "https://me:made-up@git.example/"]\n\tinsteadOf = gh:',
    '[http]\n\textraHeader = AUTHORIZATION: basic \\\n made-up',
    '[credential]\n\thelper = "!echo password=made-up"',
    '[github]\n\ttoken = made-up',
  ].join('\n')
  expect(withoutCredentials(plain)).toBe(plain)
  expect(withoutCredentials(secret)).not.toContain('made-up')
  expect(withoutCredentials(secret)).toContain('url = https://git.example/b')
})

it('follows a .git file only to a folder that points back', () => {
  const root = scratchFolder({
    'main/.git/HEAD': '',
    'main/.git/worktrees/linked/gitdir': '../../../../linked/.git\n',
    'main/.git/worktrees/linked/commondir': '../..\n',
    'linked/.git': 'gitdir: ../main/.git/worktrees/linked\n',
    'stranger/.git': 'gitdir: ../main/.git\n',
  })
  expect(repositoryAt(join(root, 'linked'))?.common).toBe(join(root, 'main/.git'))
  expect(repositoryAt(join(root, 'stranger'))).toBeUndefined()
})
