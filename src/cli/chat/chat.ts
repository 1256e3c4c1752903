import type { RunFlags } from '../flags.js'

export async function chat(_prompt: string, _flags: RunFlags): Promise<void> {
  throw new Error('Not built yet.')
}
