export async function web(): Promise<void> {
  throw new Error('Not built yet.')
}
