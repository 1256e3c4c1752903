export { OneworksError } from '../protocol/errors.js'
export type { Answer, Request, StoredEvent } from '../protocol/events.js'
export { Transcript } from '../protocol/transcript.js'
export type { Problem, TurnResult, Usage } from '../protocol/values.js'
