export async function prepare(): Promise<void> {
  throw new Error('Not built yet.')
}
