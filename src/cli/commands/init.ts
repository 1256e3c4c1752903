export async function init(): Promise<void> {
  throw new Error('Not built yet.')
}
