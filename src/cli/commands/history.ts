export async function listHistory(): Promise<void> {
  throw new Error('Not built yet.')
}
export async function importHistory(): Promise<void> {
  throw new Error('Not built yet.')
}
