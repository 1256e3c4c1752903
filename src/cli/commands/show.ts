export async function show(): Promise<void> {
  throw new Error('Not built yet.')
}
