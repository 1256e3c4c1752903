import { execFileSync } from 'node:child_process'
import * as fs from 'node:fs'
import { dirname, join } from 'node:path'
import { Checkpoints } from '../../src/workspace/index.js'
import { scratchFolder } from '../support/scratch-folder.js'

/** Every path below `root` with its mode and bytes. Git's own folders are left out unless asked for. */
export function snapshot(root: string, { git = false } = {}) {
  const found: Record<string, string> = {}
  const walk = (folder: string) => {
    for (const name of fs.readdirSync(Buffer.concat([Buffer.from(root), Buffer.from(folder, 'latin1')]), 'latin1')) {
      if (name === '.git' && !git) continue
      const path = `${folder}/${name}`
      const file = Buffer.concat([Buffer.from(root), Buffer.from(path, 'latin1')])
      const stats = fs.lstatSync(file)
      const bytes = stats.isSymbolicLink()
        ? fs.readlinkSync(file, 'latin1')
        : stats.isFile()
          ? fs.readFileSync(file, 'latin1')
          : ''
      found[path.slice(1)] = `${stats.mode.toString(8)} ${bytes}`
      if (stats.isDirectory()) walk(path)
    }
  }
  walk('')
  return found
}

export const numbered = (count: number, word = 'line') =>
  Array.from({ length: count }, (_, n) => `${word} ${n + 1}\n`).join('')

/** Enough files that a repository is borrowed from instead of copied. */
export const manyFiles = (count = 320) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`many/${n % 10}/${n}.txt`, `file ${n}\n`]))

export function project(files: Record<string, string> = {}, { git = true, limits = undefined as never } = {}) {
  const base = scratchFolder()
  const [root, home, folder] = [join(base, 'my project'), join(base, 'home'), join(base, 'checkpoints')]
  const env: Record<string, string | undefined> = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: '1' }
  const at = (path: string) => join(root, path)
  const write = (path: string, text: string | Buffer) => {
    fs.mkdirSync(dirname(at(path)), { recursive: true })
    fs.writeFileSync(at(path), text)
  }
  const shellEnv = { ...env }
  const sh = (script: string, cwd = root) =>
    execFileSync('bash', ['-ec', script], { cwd, env: shellEnv, encoding: 'utf8', stdio: 'pipe' })
  for (const path of [root, home]) fs.mkdirSync(path)
  fs.writeFileSync(
    join(home, '.gitconfig'),
    '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n',
  )
  for (const [path, text] of Object.entries(files)) write(path, text)
  if (git) sh('git init -q; git add -A; git commit -q --allow-empty -m first')
  const open = (where = folder) => new Checkpoints({ folder: where, root, env, limits })
  const self = {
    ...{ base, root, home, folder, env, at, write, sh, open },
    checkpoints: open(),
    read: (path: string) => fs.readFileSync(at(path), 'utf8'),
    exists: (path: string) => fs.existsSync(at(path)),
    snapshot: () => snapshot(root),
    command: (turn: number, script: string) => self.checkpoints.around(turn, 'tree', async () => sh(script)),
    edit: (turn: number, path: string, text: string) =>
      self.checkpoints.around(turn, { files: [at(path)] }, async () => write(path, text)),
  }
  return self
}

/** Waits until the clock has moved on from every file's time. */
export const tick = (ms = 30) => new Promise((resolve) => setTimeout(resolve, ms))
