export async function demo(): Promise<void> {
  throw new Error('Not built yet.')
}
