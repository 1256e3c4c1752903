import { connectApi } from '../../client/connection.js'
import { OneworksError, systemCode } from '../../protocol/errors.js'
import type { RunFlags } from '../flags.js'
import { honourNohup } from '../print/interrupt.js'
import { NO_PROMPT, print } from '../print/print.js'
import { readPipedText } from '../print/stdin.js'

export async function run(words: string[], given: RunFlags): Promise<void> {
  const scripted = given.inputFormat === 'stream-json'
  if (scripted && given.background)
    throw new OneworksError('usage', '--background cannot be used with --input-format stream-json.')
  honourNohup()
  const placed = given.cwd || given.addDir ? (await import('../folders.js')).enterFolders(given) : given
  const typed = words.join(' ')
  const piped = scripted ? '' : await readPipedText(words.length > 0)
  const { prompt, flags } = await untangle([typed, piped].filter(Boolean).join('\n\n'), placed)
  const forProgram = scripted || flags.print || flags.background || flags.outputFormat !== 'text'
  if (forProgram || !process.stdin.isTTY || !process.stdout.isTTY) {
    await print({ text: prompt, typed: (piped ? typed : prompt).length }, flags).catch((error) => {
      throw words.length || scripted ? error : explainSwallowedPrompt(error, flags)
    })
  } else await (await import('../chat/chat.js')).chat(prompt, flags)
}

/** A prompt of one word, or one beside piped text, could as well be a mistyped session, so it is not guessed at. */
function explainSwallowedPrompt(error: unknown, flags: RunFlags): unknown {
  const flag = flags.fork ? 'fork' : 'resume'
  const value = flags[flag]
  if (typeof value !== 'string' || !(error instanceof OneworksError)) return error
  if (error.code !== 'session_not_found' && error.message !== NO_PROMPT) return error
  const hint = `"${value}" was read as the session. If it is the prompt, put it before --${flag}.`
  return new OneworksError(error.code, error.message, `${hint}\n${error.hint}`)
}

/** In `--resume "and now the tests"`, the words are the prompt, unless a session has that name. */
async function untangle(prompt: string, flags: RunFlags): Promise<{ prompt: string; flags: RunFlags }> {
  const flag = flags.fork ? 'fork' : 'resume'
  const value = flags[flag]
  if (prompt || typeof value !== 'string' || !/\s/.test(value)) return { prompt, flags }
  try {
    if (value.length <= 200) {
      await connectApi(process.env).getSession({ session: value, cwd: process.cwd() })
      return { prompt, flags }
    }
  } catch (error) {
    if (systemCode(error) !== 'session_not_found') throw error
  }
  return { prompt: value, flags: { ...flags, [flag]: true } }
}
