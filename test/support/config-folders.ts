import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { onTestFinished } from 'vitest'
import { toProblem } from '../../src/protocol/errors.js'

export const GLOBAL = '../home/.oo.config.yaml'
export const PROJECT = '.oo.config.yaml'
export const USER = '.oo.dev.config.yaml'

export const cline = (settings: object) => ({ adapters: { cline: settings } })

/** A scratch home and project with these files, for tests that need no server. Objects are written as JSON. */
export function configFolders(files: Record<string, string | object> = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'ow-config-')))
  onTestFinished(() => rmSync(root, { recursive: true, force: true }))
  const cwd = join(root, 'my project')
  mkdirSync(join(cwd, '.oo'), { recursive: true })
  const path = (file: string) => resolve(cwd, file)
  const write = (file: string, contents: string | object) => {
    mkdirSync(dirname(path(file)), { recursive: true })
    const isRaw = typeof contents === 'string' || Buffer.isBuffer(contents)
    writeFileSync(path(file), isRaw ? contents : JSON.stringify(contents, null, 2))
  }
  for (const [file, contents] of Object.entries(files)) write(file, contents)
  const env = { PATH: process.env.PATH, HOME: root, ONEWORKS_HOME: join(root, 'home') }
  return { cwd, env, path, write, read: (file: string) => readFileSync(path(file), 'utf8') }
}

/** What `action` throws, or undefined. */
export function problemOf(action: () => unknown) {
  try {
    action()
  } catch (error) {
    return toProblem(error)
  }
}
