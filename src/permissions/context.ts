import type { PolicyContext as Current } from './vocabulary.js'

export type PolicyContext = Omit<Current, 'addDirs' | 'sandbox' | 'madeBySession'> & { subagents: boolean }
