import { due, pause } from '../../workspace/index.js'

/** Long work awaits this between its steps, so that the server keeps answering. */
export async function pace(): Promise<void> {
  if (due()) await pause()
}

/** Whether a loop over lines should `pace` at this one. Awaiting at every line would cost more than the work. */
export const isPaceLine = (index: number): boolean => index % 2048 === 2047
