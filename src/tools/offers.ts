import { ASK_QUESTION } from './ask-question.js'
import { EDIT_TOOLS, editToolFor } from './edits/index.js'
import { FETCH_WEB } from './fetch-web.js'
import { JOBS } from './jobs.js'
import { RUN_COMMANDS } from './run-commands.js'
import { definedAgentOffer, SPAWN_AGENT } from './spawn-agent.js'
import type { ToolOffer } from './tool.js'

export type OfferOptions = {
  provider: string | undefined
  model: string | undefined
  /** Someone can answer a question. */
  questions: boolean
  /** Undefined where no sub-agent may be started. */
  agents: { name: string; description: string }[] | undefined
}

/** The host's tools. The mode plays no part, so that a switch of mode leaves the start of each request as it is. */
export function hostTools({ provider, model, questions, agents }: OfferOptions): ToolOffer[] {
  const editTool = editToolFor(provider, model)
  return [
    RUN_COMMANDS,
    JOBS,
    { name: editTool, ...EDIT_TOOLS[editTool] },
    FETCH_WEB,
    ...(agents ? [SPAWN_AGENT, ...agents.map(({ name, description }) => definedAgentOffer(name, description))] : []),
    ...(questions ? [ASK_QUESTION] : []),
  ]
}
