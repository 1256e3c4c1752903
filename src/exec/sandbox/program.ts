import type { ChildProcess } from 'node:child_process'
import type { Rights } from '../../permissions/rights.js'
import { killGroup as signalGroup } from '../../platform/marked-processes.js'
import type { Layout } from '../../platform/paths.js'
import type { Running } from './launcher.js'
import type { View } from './view.js'

export type Program = {
  argv: string[]
  cwd: string
  env: Record<string, string>
  /** Started as a job, so it may run for hours beside the user's own work. */
  background?: boolean
}

/** `detail` is one sentence, for the model and the person. */
export type Blocked = { what: 'write' | 'read' | 'network'; detail: string }

export type Started = Running & {
  /** Call it once the child has exited. The output of a blocked command may claim a success that did not happen. */
  blocked(exitCode: number | null, outputTail: string): Promise<Blocked | undefined>
}

export type SandboxOptions = {
  /** Private scratch, deleted with the live session. */
  folder: string
  /** The `$HOME` of confined commands. It lasts as long as the session. */
  agentHome: string
  userHome: string
  layout: Layout
  /** The user's `PATH` and proxy, and the process marker that helper processes carry. */
  env: Record<string, string>
}

export type Confined = Extract<Rights, { reach: 'confined' }>

/** A command that an operating system's sandbox has started. */
export type Enclosed = Running & {
  /** Whether its writes go to a layer that is thrown away, and so do not fail. */
  discards: boolean
  /** What the system itself saw the command try. Called once, after the exit. */
  observed(exitCode: number | null, output: string): Promise<Blocked | undefined>
}

/** One operating system's way to hold a session's commands to a view of the files. */
export type Enclosure = {
  prepare(view: View): Promise<void>
  confine(program: Program, view: View, rights: Confined): Promise<Enclosed>
  /** Runs a program as the user would, but for the view's protections. */
  open(program: Program, view?: View): Promise<Running>
  close(): Promise<void>
}

export function killGroup({ pid }: ChildProcess): void {
  if (pid) signalGroup(pid, 'SIGKILL')
}
