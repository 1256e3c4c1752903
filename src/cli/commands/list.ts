export async function list(): Promise<void> {
  throw new Error('Not built yet.')
}
