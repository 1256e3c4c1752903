import type { Layout } from '../platform/paths.js'
import type { Reaper } from '../platform/reaper.js'
import { AcpAgent } from './acp/agent.js'
import type { Binary } from './binary/locate.js'
import { Launch } from './launch/launch.js'
import type { ProcessSpec } from './process-spec.js'

export type Machine = { layout: Layout; reaper: Reaper; logFault(error: unknown): void }

export async function prepareLaunch({ layout, reaper }: Machine, spec: ProcessSpec, binary: Binary): Promise<Launch> {
  const launch = new Launch({ ...spec.launch, binary }, reaper.newMarker(), layout, spec.callerEnv)
  await launch.prepare().catch(async (error) => {
    await launch.dispose()
    throw error
  })
  return launch
}

/** A process for no session yet. */
export async function startAgent(machine: Machine, spec: ProcessSpec, binary: Binary): Promise<AcpAgent> {
  return new AcpAgent(await prepareLaunch(machine, spec, binary))
}

export async function discardAgent(agent: AcpAgent): Promise<void> {
  await agent.close(true)
  await agent.launch.dispose()
}
