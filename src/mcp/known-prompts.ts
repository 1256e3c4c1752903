import { join } from 'node:path'
import type { Prompt } from '@modelcontextprotocol/sdk/types.js'
import { isSelected } from '../config/selection.js'
import type { McpServer } from '../config/settings.js'
import { digest } from '../platform/digest.js'
import { readJson, writeAtomically } from '../platform/files.js'
import type { PromptCommand, SessionOptions } from '../protocol/values.js'
import { argumentsHint, typedName } from './prompts.js'

type Known = Omit<PromptCommand, 'kind'>

const LONGEST_DESCRIPTION = 300

/** A server connects only with a session's first turn, so what it offered is kept for the prompts typed before that. */
export function keepPrompts(folder: string, declared: McpServer, prompts: Prompt[]): void {
  const known = prompts.map((prompt): Known => {
    const words = [argumentsHint(prompt), prompt.description ?? prompt.title].filter(Boolean).join(' ')
    return { name: typedName(prompt.name), description: words.replace(/\s+/g, ' ').slice(0, LONGEST_DESCRIPTION) }
  })
  if (JSON.stringify(known) === JSON.stringify(read(folder, declared))) return
  writeAtomically(fileOf(folder, declared), JSON.stringify(known))
}

/** As `server:prompt`. No server is started or contacted. */
export function knownPrompts(
  folder: string,
  servers: Record<string, McpServer>,
  options: SessionOptions,
): PromptCommand[] {
  return Object.entries(servers)
    .filter(([server]) => isSelected([server], options.includeMcpServers, options.excludeMcpServers))
    .flatMap(([server, declared]) =>
      read(folder, declared).map(
        ({ name, description }): PromptCommand => ({
          name: `${typedName(server)}:${name}`,
          description,
          kind: 'prompt',
        }),
      ),
    )
}

function read(folder: string, declared: McpServer): Known[] {
  return readJson<Known[]>(fileOf(folder, declared)) ?? []
}

function fileOf(folder: string, declared: McpServer): string {
  return join(folder, `${digest(declared, 64)}.json`)
}
