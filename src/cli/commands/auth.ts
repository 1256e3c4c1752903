export async function login(): Promise<void> {
  throw new Error('Not built yet.')
}
export async function logout(): Promise<void> {
  throw new Error('Not built yet.')
}
export async function status(): Promise<void> {
  throw new Error('Not built yet.')
}
