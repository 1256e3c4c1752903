import { chmodSync, existsSync, mkdtempSync, readdirSync, renameSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { abortable } from '../../platform/abort.js'
import { ifExists, makePrivateFolder, remove } from '../../platform/files.js'
import type { Layout } from '../../platform/paths.js'
import type { Env } from '../../protocol/api.js'
import { OneworksError } from '../../protocol/errors.js'
import { binaryAt } from './binary.js'
import { recordHandshake } from './gate.js'
import { download } from './npm.js'
import { BINARY_IN_PACKAGE } from './platform-package.js'
import { probe } from './probe.js'
import { acceptedList } from './versions.js'

type Options = { layout: Layout; env: Env; onProgress?: (text: string) => void; signal?: AbortSignal }

const DRAFT_PREFIX = '.installing-'
const ABANDONED_AFTER_MS = 6 * 60 * 60 * 1000

/** By target folder, so that sessions which start together share one download. */
const underWay = new Map<string, Promise<void>>()

/**
 * Installs a managed version. It is downloaded and launched in a draft folder, and appears by one rename,
 * so an interrupted install leaves nothing that looks installed, and of two processes the first wins.
 */
export async function install(version: string, npmPath: string | undefined, options: Options): Promise<void> {
  const target = join(options.layout.binaries, version)
  try {
    for (let other = underWay.get(target); other; other = underWay.get(target)) {
      options.onProgress?.(`Waiting for Cline ${version} to be installed…`)
      const settled = other.catch(() => {})
      await (options.signal ? abortable(settled, options.signal) : settled)
    }
    if (isInstalled(target)) return
    const work = installInto(target, version, npmPath, options).finally(() => underWay.delete(target))
    underWay.set(target, work)
    await work
  } catch (error) {
    if (!options.signal?.aborted) throw error
    throw new OneworksError('cancelled', `The install of Cline ${version} was cancelled.`)
  }
}

async function installInto(target: string, version: string, npmPath: string | undefined, options: Options) {
  const { layout, env, onProgress, signal } = options
  removeAbandonedDrafts(makePrivateFolder(layout.binaries))
  const draft = mkdtempSync(join(layout.binaries, DRAFT_PREFIX))
  try {
    onProgress?.(`Downloading Cline ${version} with npm…`)
    const contents = await download(version, draft, { npmPath, env, signal })
    const path = join(contents, BINARY_IN_PACKAGE)
    ifExists(() => chmodSync(path, 0o755))
    onProgress?.('Checking that it starts…')
    // Renaming the folder leaves the file, and so its fingerprint, as it is.
    const binary = binaryAt(path, 'managed')
    const initialize = binary && (await probe(binary, env, signal))
    if (!binary || !initialize) {
      const message = `Cline ${version} did not answer over ACP, so it was not installed.`
      throw new OneworksError('launch_failed', message, `The accepted versions are ${acceptedList()}.`)
    }
    recordHandshake(binary, layout, initialize)
    moveIntoPlace(contents, target)
  } finally {
    remove(draft)
  }
}

function moveIntoPlace(contents: string, target: string): void {
  try {
    renameSync(contents, target)
  } catch {
    if (isInstalled(target)) return
    // The folder is there, but its binary was deleted.
    remove(target)
    renameSync(contents, target)
  }
}

function isInstalled(target: string): boolean {
  return existsSync(join(target, BINARY_IN_PACKAGE))
}

/** A killed install cannot clean up after itself. */
function removeAbandonedDrafts(folder: string): void {
  for (const name of readdirSync(folder).filter((entry) => entry.startsWith(DRAFT_PREFIX))) {
    const draft = join(folder, name)
    if (ifExists(() => Date.now() - statSync(draft).mtimeMs > ABANDONED_AFTER_MS)) remove(draft)
  }
}
