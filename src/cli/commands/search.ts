export async function search(): Promise<void> {
  throw new Error('Not built yet.')
}
