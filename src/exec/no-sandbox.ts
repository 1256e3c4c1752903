export type SandboxState = { working: true; detail: string } | { working: false; detail: string; remedy: string }
export type Program = { argv: string[]; cwd: string; env: Record<string, string> }
export type Blocked = { what: string; detail: string }
export const checkSandbox = async (..._: unknown[]): Promise<SandboxState> => ({
  working: false,
  detail: 'There is no sandbox yet.',
  remedy: 'None.',
})
export class Sandbox {
  constructor(_: unknown) {}
  start(..._: unknown[]): never {
    throw new Error('no')
  }
  async close() {}
}
