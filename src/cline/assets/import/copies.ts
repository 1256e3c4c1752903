import { existsSync, readFileSync, statSync } from 'node:fs'
import { cp, mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises'
import { basename, dirname, join, relative, sep } from 'node:path'
import { decodeText } from '../../../config/text-file.js'
import { nearestFolderWith, realFolder } from '../../../platform/project.js'
import { formatBytes } from '../../../protocol/limits.js'
import { filesBelow, kindOf, MARKDOWN } from '../folders.js'
import { withoutVariableNames } from './credentials.js'
import { ALREADY_THERE, type ImportPlan } from './plan.js'

const MOST_BYTES = 50 * 1024 * 1024
const KEY_FILE =
  /^\.env(?!\.(example|sample|template)$)|\.(env|pem|key|p12|pfx)$|^id_(rsa|ecdsa|ed25519)|^\.(npmrc|netrc)$|^(providers|secrets|credentials|tokens?)\.json$/i

/** A file or a folder to bring. `whole` is for code, which is left if any file of it has to be. */
export type Copy = { kind: string; name: string; from: string; to: string; whole?: boolean }
type File = { path: string; contents: Buffer; mode: number }

/** Nothing that is already at `to` is replaced. Throws an error whose message is the reason to leave it. */
export function addCopy(plan: ImportPlan, { whole, ...copy }: Copy): void {
  const { from, to } = copy
  const twin = plan.steps.find((step) => step.to === to)
  if (twin) throw new Error(`${twin.from} has the same name, and comes in its place.`)
  const holder = realFolder(nearestFolderWith(dirname(to), ['.']) ?? to)
  if (plan.layer !== 'global' && !(holder + sep).startsWith(plan.project + sep)) {
    throw new Error(`${dirname(to)} leads out of the project.`)
  }
  const { files, skipped, packages } = contentsOf(plan, copy)
  const [fatal] = whole || !files.length ? skipped : []
  if (fatal) throw new Error(fatal.from === from ? fatal.reason : `${fatal.from} cannot come. ${fatal.reason}`)
  if (!files.length) throw new Error('It is empty.')
  const comparable = (contents: Buffer): string => withoutVariableNames(contents.toString('latin1'))
  const isThere = ({ path, contents }: File): boolean =>
    kindOf(join(to, path)) === 'file' && comparable(readFileSync(join(to, path))) === comparable(contents)
  if (existsSync(to)) throw new Error(files.every(isThere) ? ALREADY_THERE : `${to} differs from it, and is kept.`)
  plan.left.push(...skipped)
  const variables = files.flatMap(({ contents }) => plan.credentials.variablesIn(contents.toString('latin1')))
  plan.steps.push({ ...copy, variables, copy: () => write(copy, files, packages) })
}

function contentsOf({ credentials }: ImportPlan, { name, from }: Copy) {
  const root = realFolder(from)
  const packages: string[] = []
  const enter = (folder: string): boolean => {
    if (basename(folder) === 'node_modules') packages.push(relative(from, folder))
    return (
      !/^(node_modules|\.git|\.venv|__pycache__)$/.test(basename(folder)) && realFolder(folder).startsWith(root + sep)
    )
  }
  const files: File[] = []
  const skipped: ImportPlan['left'] = []
  let bytes = 0
  for (const file of kindOf(from) === 'folder' ? filesBelow(from, enter) : [from]) {
    const path = relative(from, file)
    const skip = (reason: string): number => skipped.push({ name: join(name, path), from: file, reason })
    const real = realFolder(file)
    if (kindOf(file) !== 'file') skip('It is not a regular file.')
    else if (path && !real.startsWith(root + sep) && !MARKDOWN.test(real)) skip('It is a link to a file elsewhere.')
    else if (KEY_FILE.test(basename(real))) skip('Such a file holds credentials.')
    else {
      const { size, mode } = statSync(file)
      bytes += size
      if (bytes > MOST_BYTES) throw new Error(`It is over the limit of ${formatBytes(MOST_BYTES)}.`)
      const contents = readFileSync(file)
      const text = textOf(contents)
      const clean = credentials.inFile(name, text)
      if (clean === text) files.push({ path, contents, mode })
      else if (MARKDOWN.test(file)) files.push({ path, contents: Buffer.from(clean), mode })
      else skip('It holds a credential. Have it read a variable, then import again.')
    }
  }
  return { files, skipped, packages }
}

function textOf(contents: Buffer): string {
  try {
    return decodeText(contents)
  } catch {
    // A key is ASCII in any other encoding too.
    return contents.includes(0) ? '' : contents.toString('latin1')
  }
}

/** It appears whole or not at all, so an import that was cut short can be repeated. */
async function write({ from, to }: Copy, files: File[], packages: string[]): Promise<void> {
  await mkdir(dirname(to), { recursive: true, mode: 0o700 })
  const scratch = await mkdtemp(join(dirname(to), '.import-'))
  const draft = join(scratch, 'draft')
  try {
    for (const { path, contents, mode } of files) {
      await mkdir(dirname(join(draft, path)), { recursive: true })
      await writeFile(join(draft, path), contents, { mode: (mode & 0o755) | 0o600 })
    }
    for (const path of packages)
      await cp(join(from, path), join(draft, path), { recursive: true, verbatimSymlinks: true })
    await rename(draft, to)
  } finally {
    await rm(scratch, { recursive: true, force: true })
  }
}
