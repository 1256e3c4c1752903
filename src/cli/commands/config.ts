export async function listConfig(): Promise<void> {
  throw new Error('Not built yet.')
}
export async function getConfig(): Promise<void> {
  throw new Error('Not built yet.')
}
export async function setConfig(): Promise<void> {
  throw new Error('Not built yet.')
}
export async function unsetConfig(): Promise<void> {
  throw new Error('Not built yet.')
}
