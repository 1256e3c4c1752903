import { anthropic } from './anthropic.js'
import { bedrock } from './bedrock.js'
import { chat } from './chat.js'
import type { Format } from './format.js'
import { gemini } from './gemini.js'
import { ollama } from './ollama.js'
import { responses } from './responses.js'

const FORMATS = [anthropic, responses, chat, gemini, bedrock, ollama] as Format[]

/** Undefined for a path that asks no model for a reply. */
export function formatAt(path: string): Format | undefined {
  return FORMATS.find((format) => format.path.test(path))
}
