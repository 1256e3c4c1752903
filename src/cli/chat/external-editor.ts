import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { remove } from '../../platform/files.js'
import { OneworksError } from '../../protocol/errors.js'

/** Lets the person edit a text in `$VISUAL` or `$EDITOR`. The caller has given up the terminal. */
export async function editExternally(text: string): Promise<string> {
  const editor = process.env.VISUAL || process.env.EDITOR || 'vi'
  const folder = mkdtempSync(join(tmpdir(), 'oneworks-prompt-'))
  const file = join(folder, 'prompt.md')
  // A Ctrl-C that is meant for the editor reaches this process too.
  const stay = (): void => {}
  process.on('SIGINT', stay)
  try {
    writeFileSync(file, text, { mode: 0o600 })
    // As with git, the variable is a piece of shell, such as `code --wait`.
    const [code] = await once(spawn('/bin/sh', ['-c', `${editor} "$1"`, 'sh', file], { stdio: 'inherit' }), 'exit')
    if (code !== 0) {
      const hint = 'The prompt is as it was. To use another editor, set VISUAL or EDITOR.'
      throw new OneworksError('editor_failed', `The editor "${editor}" did not finish normally.`, hint)
    }
    return new TextDecoder().decode(readFileSync(file)).trimEnd()
  } finally {
    process.off('SIGINT', stay)
    remove(folder)
  }
}
