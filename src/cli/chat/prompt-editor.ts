import { type AutocompleteProvider, Editor, matchesKey, type TUI } from '@earendil-works/pi-tui'
import { harmless } from '../../platform/terminal-text.js'
import { accent, dim, plain } from './text.js'

/** pi-tui's editor needs only these two members of its screen. */
export type EditorHost = Pick<TUI, 'terminal' | 'requestRender'>

/**
 * pi-tui's editor turns a tab into spaces, so it is given this sign in its place. The variation selector tells it
 * from the same arrow in someone's text.
 */
const TAB = '⇥\ufe0e'
/** The editor lays out all of its text for each frame. */
const LONGEST_RECALLED = 20_000

/** A rule as wide as the window would wrap when that narrows, and push old lines out of reach, into the scrollback. */
const RULE_WIDTH = 30

/** Where prompts are written. Text leaves it as it came in, tabs included. */
export class PromptEditor {
  readonly #editor: Editor
  /** The text that the suggestions on show were made for. */
  #suggestedFor = ''
  #submitted: string | undefined

  constructor(host: EditorHost, completion?: AutocompleteProvider) {
    const selectList = { selectedPrefix: accent, selectedText: accent, description: dim, scrollInfo: dim, noMatch: dim }
    this.#editor = new Editor(
      host as TUI,
      { borderColor: plain, selectList },
      { paddingX: 2, autocompleteMaxVisible: 8 },
    )
    this.#editor.onSubmit = (text) => {
      this.#submitted = text.replaceAll(TAB, '\t').trimEnd()
    }
    if (!completion) return
    this.#editor.setAutocompleteProvider({
      applyCompletion: (...args) => completion.applyCompletion(...args),
      getSuggestions: async (lines, ...rest) => {
        const text = lines.join('\n')
        const suggestions = await completion.getSuggestions(lines, ...rest)
        if (text === this.shown) this.#suggestedFor = text
        return suggestions
      },
    })
  }

  /** As it is on the screen, where a long paste is a marker. */
  get shown(): string {
    return this.#editor.getText()
  }

  get text(): string {
    return this.#editor.getExpandedText().replaceAll(TAB, '\t')
  }

  /** It goes in as a paste, which folds a long text. */
  set text(text: string) {
    this.#editor.setText('')
    if (text) this.type(`\x1b[200~${text.replaceAll('\x1b', '␛')}\x1b[201~`)
  }

  get suggesting(): boolean {
    return this.#editor.isShowingAutocomplete()
  }

  /** Returns the text, when the key submits it. */
  type(key: string): string | undefined {
    // Suggestions lag behind the keys, and Enter would then put an old one into the prompt.
    if (this.suggesting && this.#suggestedFor !== this.shown && matchesKey(key, 'enter'))
      this.#editor.handleInput('\x1b')
    this.#editor.handleInput(key.startsWith('\x1b[200~') ? key.replaceAll('\t', TAB) : key)
    const submitted = this.#submitted
    this.#submitted = undefined
    return submitted
  }

  /** Makes it the first prompt that Up recalls. */
  remember(prompt: string): void {
    if (prompt.length <= LONGEST_RECALLED) this.#editor.addToHistory(harmless(prompt).replaceAll('\t', TAB))
  }

  /** With `marksCaret`, the terminal's own cursor rests at the caret. */
  render(columns: number, marksCaret = true): string[] {
    this.#editor.focused = marksCaret
    const lines = this.#editor.render(Math.max(columns, 8))
    return lines.map((line) => (line.startsWith('─') ? dim(line.slice(0, RULE_WIDTH)) : line))
  }
}
