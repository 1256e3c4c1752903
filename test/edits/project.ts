import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { applyEdit, planEdit } from '../../src/tools/edits/index.js'
import { scratchFolder } from '../support/scratch-folder.js'

export const patchOf = (...lines: string[]) => ({ input: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n') })
export const toolOf = (input) => (typeof input === 'string' || 'input' in input ? 'apply_patch' : 'editor')

/** A folder with these files, and edits made in it as the host makes them. */
export function project(files: Record<string, string | Uint8Array> = {}, root = scratchFolder()) {
  const at = (name: string) => join(root, name)
  const write = (name: string, contents) => {
    mkdirSync(dirname(at(name)), { recursive: true })
    writeFileSync(at(name), contents)
  }
  mkdirSync(root, { recursive: true })
  for (const [name, contents] of Object.entries(files)) write(name, contents)
  const plan = (input) => planEdit(toolOf(input), input, root)
  const text = (name: string) => readFileSync(at(name), 'utf8')
  return {
    root,
    at,
    write,
    plan,
    text,
    bytes: (name: string) => readFileSync(at(name)),
    async edit(input) {
      for (;;) {
        const planned = await plan(input)
        if ((await applyEdit(planned)) === 'applied') return planned
      }
    },
    /** Every file's text, and null for every folder. */
    tree: () =>
      Object.fromEntries(
        readdirSync(root, { recursive: true }).map((name) => [name, statSync(at(name)).isFile() ? text(name) : null]),
      ),
  }
}
