import type { SlashCommand } from '@earendil-works/pi-tui'
import type { Api } from '../../../protocol/api.js'
import { OneworksError } from '../../../protocol/errors.js'
import type { Controller } from '../controller.js'
import { Picker } from '../dialogs.js'
import type { View } from '../view.js'

export type Context = {
  api: Api
  controller: Controller
  view: View
  leave(): void
  /** Sends a prompt that waits for the running turn to end. */
  queue(text: string): void
}
/** What to tell the person: plain text, or lines that are ready for the terminal. */
export type Reply = string | string[] | undefined
export type Command = SlashCommand & { description: string; run(argument: string, context: Context): Promise<Reply> }

/** One of a few named things: the one that the argument names or, without an argument, the one that is picked. */
export async function choose<T extends string>(
  argument: string,
  view: View,
  question: { title: string; noun: string; choices: [T, string][]; current?: T },
): Promise<T | undefined> {
  const { title, noun, choices, current } = question
  const options = choices.map(([value, detail]) => ({ value, label: value, detail }))
  if (!argument) return view.ask(new Picker(title, options, { current }))
  const named = options.find(({ value }) => value.toLowerCase() === argument.toLowerCase())
  if (named) return named.value
  const names = options.map(({ value }) => value).join(', ')
  throw new OneworksError('usage', `"${argument}" is not ${noun}.`, `Choose from ${names}.`)
}

export function completeFrom(choices: [string, string][]): SlashCommand['getArgumentCompletions'] {
  return (start) =>
    choices
      .filter(([value]) => value.startsWith(start) && value !== start)
      .map(([value, description]) => ({ value, label: value, description }))
}

export function required(argument: string, noun: string, example: string): string {
  if (!argument) throw new OneworksError('usage', `No ${noun} was given.`, `For example: ${example}`)
  return argument
}
