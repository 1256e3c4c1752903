export async function completion(): Promise<void> {
  throw new Error('Not built yet.')
}
