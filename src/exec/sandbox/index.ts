export { noteOwnWrite } from './planted.js'
export type { Blocked, Program, SandboxOptions, Started } from './program.js'
export { checkSandbox, type SandboxState } from './proof.js'
export { Sandbox } from './sandbox.js'
