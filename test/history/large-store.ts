import { assistant, call, createClineStore, prompt, result, text } from './cline-store.js'

/** One session in a thousand says this. */
export const RARE_PHRASE = 'quartz heron'
/** Every session says this. */
export const COMMON_PHRASE = 'please check'

/**
 * Sessions of three turns, each with a tool call and its output: about 20 KB a file, a quarter of it the system
 * prompt, with the 5 KB rows that Cline's hub writes. Words are seeded, with a long tail of rare ones.
 */
export function createLargeStore(root: string, cwd: string, sessions: number) {
  let seed = 1
  const word = () => {
    seed = (seed * 48_271) % 2_147_483_647
    return (Math.floor(100_000 ** (seed / 2_147_483_647)) * 7919).toString(36)
  }
  const words = (count: number) => Array.from({ length: count }, word).join(' ')
  const code = () => Array.from({ length: 50 }, (_, line) => `${line} | ${words(3)}("${words(3)}")`).join('\n')
  const turn = (request: string) => {
    const path = `${cwd}/src/${word()}.ts`
    return [
      prompt(request),
      assistant(text(words(15)), call('call_0', 'read_files', { files: [{ path }] })),
      result('call_0', [{ query: path, result: code(), success: true }]),
      assistant(text(words(80))),
    ]
  }
  const systemPrompt = words(800)
  const cline = createClineStore(root, cwd)
  cline.db.transaction(() => {
    for (let index = 0; index < sessions; index++) {
      const id = `${1_780_000_000_000 + index}_${word()}`
      const title = `${COMMON_PHRASE} ${words(8)}`
      const messages = [title, words(20), index % 1000 ? words(20) : RARE_PHRASE].flatMap(turn)
      const row = { prompt: title, metadata_json: JSON.stringify({ title, systemPrompt }) }
      cline.add(id, { messages, row, artifact: { system_prompt: systemPrompt } })
    }
  })
  cline.db.exec('PRAGMA wal_checkpoint(TRUNCATE)')
  cline.db.close()
}
