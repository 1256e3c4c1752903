export async function verify(): Promise<void> {
  throw new Error('Not built yet.')
}
