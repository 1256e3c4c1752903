import { resolve } from 'node:path'
import { hostOf } from '../config/rules.js'
import type { ToolCall } from '../protocol/events.js'
import type { Places } from './places.js'
import { shellActs } from './shell.js'
import { type Act, UNKNOWN_WORD } from './vocabulary.js'

/** Cline hands a query to ripgrep unguarded. One that reads as `-e` or `-f` can widen the search to any file. */
const RIPGREP_OPTION = /^-(-(regexp|file)=|[^-]*[ef])/

/** Takes a call apart into the things that it does, each of which is judged alone. */
export function actsOf({ kind, name, subjects }: ToolCall, places: Places): Act[] {
  if (name === 'ask_question' || name === 'jobs') return [{ on: name === 'jobs' ? name : 'question', label: name }]
  if (kind === 'think') return [{ on: kind, label: name, name: /^subagent_(.+)/.exec(name)?.[1] ?? 'general-purpose' }]
  if (kind === 'other' && name !== 'skills') return [{ on: kind, label: name }]
  if (subjects.length === 0) {
    const anything = { words: [UNKNOWN_WORD], folders: [], fed: false, place: undefined, host: undefined }
    return [
      { on: 'unreadable', label: name },
      { on: kind === 'other' ? 'skill' : kind, label: name, implied: true, name: undefined, ...anything },
    ]
  }
  switch (kind) {
    case 'execute':
      return subjects.flatMap((line) => shellActs(line, places))
    case 'read':
    case 'edit':
      return subjects.flatMap((label): Act[] => {
        // The file tools drop `..` before any link is followed.
        const file = { label, place: places.at(resolve(places.cwd, label)) }
        // An edit can move a file's text to another name, or probe it.
        return [{ on: kind, ...file }, ...(kind === 'edit' ? [{ on: 'read' as const, ...file, implied: true }] : [])]
      })
    case 'search':
      return [
        { on: 'search', label: name },
        ...subjects
          .filter((query) => RIPGREP_OPTION.test(query))
          .map((label): Act => ({ on: 'read', label, place: undefined })),
      ]
    case 'fetch':
      return subjects.map((url) => ({ on: 'fetch', label: url, host: hostOf(url) }))
    case 'other':
      return subjects.map((skill) => ({ on: 'skill', label: skill, name: skill }))
  }
}
