import { setImmediate } from 'node:timers/promises'

const SLICE_MS = 8
let sliceStart = 0

/** Long work awaits this between its steps, so that the server keeps answering. */
export async function pace(): Promise<void> {
  if (performance.now() - sliceStart < SLICE_MS) return
  await setImmediate()
  sliceStart = performance.now()
}

/** Whether a loop over lines should `pace` at this one. Awaiting at every line would cost more than the work. */
export const isPaceLine = (index: number): boolean => index % 2048 === 2047
