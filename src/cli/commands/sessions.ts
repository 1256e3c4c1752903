export async function stop(): Promise<void> {
  throw new Error('Not built yet.')
}
export async function kill(): Promise<void> {
  throw new Error('Not built yet.')
}
export async function remove(): Promise<void> {
  throw new Error('Not built yet.')
}
