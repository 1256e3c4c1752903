// The one door to all that knows Cline.

export { logIn } from './acp/login.js'
export { knownMethod } from './acp/sign-in.js'
export { type Assets, selectAssets } from './assets/assets.js'
export { expandCommand, listCommands } from './assets/commands.js'
export { carryOut, importConfig, planImport, reportOf, withoutCode } from './assets/import/import-config.js'
export { ALREADY_THERE, type ImportPlan, isCode, type Step } from './assets/import/plan.js'
export { gateError, gateProblem, handshakeOf, recordVerdict, reportedVersion } from './binary/gate.js'
export {
  type Binary,
  installedBinary,
  type LocateOptions,
  locateBinary,
  managedVersion,
  missingBinary,
} from './binary/locate.js'
export { findNpm } from './binary/npm.js'
export { probe } from './binary/probe.js'
export { isAccepted } from './binary/versions.js'
export { describeCall } from './calls/call.js'
export { describeResult } from './calls/result.js'
export type { AgentEvent, Connection, McpTarget, PromptEnd, PromptListener } from './connection.js'
export { type Outcome, runChecks } from './contract/verification.js'
export { cannot, checkFreshOnly, notResumable } from './fresh/limits.js'
export * from './history/index.js'
export { routeFor, routeSecrets } from './launch/route.js'
export type { ToolReply } from './launch/tool-endpoint.js'
export { LiveCline, type Opening, type Pool } from './live-cline.js'
export { chosenMethod, forgetLogin, loginTokens } from './login-store.js'
export { clip, sizeOf } from './memory/blocks.js'
export { Memory, retold } from './memory/memory.js'
export { retell } from './memory/retelling.js'
export { shorten } from './memory/shorten.js'
export { guardMentions } from './mentions.js'
export { listModels, lookUpModel, type ModelFacts, priced } from './models/index.js'
export { NativeSessions } from './native-sessions.js'
export type { Equipment, ProcessSpec } from './process-spec.js'
export { overflowIn, type RelayedTurn } from './relay/relay.js'
export { Slots } from './slots.js'
export { Spares } from './spares.js'
