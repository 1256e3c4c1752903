export async function doctor(): Promise<void> {
  throw new Error('Not built yet.')
}
