export async function status(): Promise<void> {
  throw new Error('Not built yet.')
}
export async function stop(): Promise<void> {
  throw new Error('Not built yet.')
}
