import { onTestFinished } from 'vitest'
import type { ModelReply, Script } from '../../src/scripted-model/script.js'
import { createSandbox } from './sandbox.js'
import { openTerminal } from './terminal.js'

export { clineBinary } from './cline-cache.js'
export { KEY } from './sandbox.js'
export { KEYS } from './terminal.js'

export async function sandbox(options?: Parameters<typeof createSandbox>[0]) {
  const box = await createSandbox(options)
  onTestFinished(box.close)
  return box
}

export function terminal(...args: Parameters<typeof openTerminal>) {
  const opened = openTerminal(...args)
  onTestFinished(opened.close)
  return opened
}

/** Answers every prompt with these replies in order, then with "Done." */
export function steps(...replies: ModelReply[]): Script {
  return ({ step }) => replies[step] ?? { text: 'Done.' }
}

export const callTool = (name: string, input: unknown): ModelReply => ({ tools: [{ name, input }] })
export const runCommands = (...commands: unknown[]) => callTool('run_commands', { commands })
export const writeFile = (path: string, text: string) => callTool('editor', { path, new_text: text })
