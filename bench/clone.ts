import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import type { Box } from './box.js'

export const fileName = (index: number): string =>
  `src/${Math.floor(index / 2500)}/${Math.floor(index / 50) % 50}/file-${index}.ts`

/** Makes the sandbox's project what people really work in: a git clone with a commit and a remote. */
export function makeClone(box: Box, files = 200): void {
  const git = (args: string[], input?: string) => execFileSync('git', args, { cwd: box.project, env: box.env, input })
  const entries = Array.from({ length: files }, (_, index) => {
    const text = `export const value${index} = ${index}\n`
    return `M 644 inline ${fileName(index)}\ndata ${text.length}\n${text}`
  })
  git(['init', '-q', '-b', 'main'])
  git(['remote', 'add', 'origin', join(box.root, 'origin.git')])
  git(
    ['fast-import', '--quiet'],
    `commit refs/heads/main\ncommitter n <n@example.com> 0 +0000\ndata 5\nStart\n${entries.join('')}`,
  )
  git(['reset', '-q', '--hard'])
}
