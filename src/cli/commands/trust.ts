export async function trust(): Promise<void> {
  throw new Error('Not built yet.')
}
