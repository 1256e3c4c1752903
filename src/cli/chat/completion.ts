import {
  type AutocompleteItem,
  type AutocompleteProvider,
  type AutocompleteSuggestions,
  CombinedAutocompleteProvider,
  type SlashCommand,
} from '@earendil-works/pi-tui'
import { harmless } from '../../platform/terminal-text.js'
import { completeToken, type PromptToken, tokenAt } from '../../protocol/view/prompt-token.js'
import type { Controller } from './controller.js'
import { clip } from './text.js'

type Position = [lines: string[], line: number, column: number]

const SHOWN_FILES = 30

/** Completes `/commands` and `@files` through the server. pi-tui completes arguments, and paths on Tab. */
export class Completion implements AutocompleteProvider {
  constructor(
    private readonly commands: SlashCommand[],
    private readonly controller: Controller,
  ) {}

  async getSuggestions(
    ...args: Parameters<AutocompleteProvider['getSuggestions']>
  ): Promise<AutocompleteSuggestions | null> {
    const [lines, line, column, { signal }] = args
    const token = tokenIn(lines, line, column)
    // A failure offers nothing. If the server is gone, the chat says so elsewhere.
    const suggestions = await (token ? this.#suggest(token, signal) : this.#others.getSuggestions(...args)).catch(
      () => null,
    )
    const items = suggestions?.items.filter(({ value }) => harmless(value) === value && !/[\t\n]/.test(value))
    return suggestions && items ? { ...suggestions, items } : null
  }

  applyCompletion(
    ...args: Parameters<AutocompleteProvider['applyCompletion']>
  ): ReturnType<AutocompleteProvider['applyCompletion']> {
    const [lines, line, column, item] = args
    const token = tokenIn(lines, line, column)
    if (!token) return this.#others.applyCompletion(...args)
    const { text, caret } = completeToken(lines[line] as string, token, item.value)
    return { lines: lines.with(line, text), cursorLine: line, cursorCol: caret }
  }

  get #others(): CombinedAutocompleteProvider {
    return new CombinedAutocompleteProvider(this.commands, this.controller.cwd)
  }

  async #suggest({ kind, query }: PromptToken, signal: AbortSignal): Promise<AutocompleteSuggestions> {
    if (kind === 'command') return { prefix: `/${query}`, items: this.#commandsFor(query) }
    const { api, cwd } = this.controller
    const paths = await api.findFiles({ cwd, text: query, limit: SHOWN_FILES }, signal)
    return { prefix: `@${query}`, items: paths.map((path) => ({ value: path, label: path })) }
  }

  /** By their start alone: Enter runs the first, and a loose match would run something unexpected. */
  #commandsFor(query: string): AutocompleteItem[] {
    const own = new Set(this.commands.map(({ name }) => name))
    const expanded = this.controller.promptCommands
      .filter(({ name }) => !own.has(name))
      .map(({ name, kind, description }) => ({ name, description: `${kind}: ${clip(description, 200)}` }))
    return [...this.commands, ...expanded]
      .filter(({ name }) => name.toLowerCase().startsWith(query.toLowerCase()))
      .sort((a, b) => Number(b.name === query) - Number(a.name === query))
      .map(({ name, description }) => ({ value: name, label: name, description }))
  }
}

/** The token's place counts within its line. */
function tokenIn(...[lines, line, column]: Position): PromptToken | undefined {
  const token = tokenAt(lines[line] ?? '', column)
  return token?.kind === 'command' && line > 0 ? undefined : token
}
