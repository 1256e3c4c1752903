import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ifExists, readJson, remove, writeAtomically } from '../platform/files.js'
import type { Layout } from '../platform/paths.js'

/** `login`: the method whose account pays for the model. `cloud`: the method chosen beside cloud credentials. */
export type ChoiceKind = 'login' | 'cloud'
type Choices = Partial<Record<ChoiceKind, string>>

/** Cline keeps and refreshes its tokens here. There is one such file, and it is never copied. */
export function loginFile(layout: Layout): string {
  return join(layout.login, 'providers.json')
}

/** The stored tokens, for redaction and to tell whether anyone is signed in. */
export function loginTokens(layout: Layout): string[] {
  const text = ifExists(() => readFileSync(loginFile(layout), 'utf8')) ?? ''
  return [...text.matchAll(/"(?:access|refresh)Token":\s*"([^"]+)"/g)].flatMap((match) => match[1] ?? [])
}

export function chosenMethod(layout: Layout, kind: ChoiceKind): string | undefined {
  const choices = readChoices(layout)
  return choices[kind] ?? choices.login
}

/** Only the method's id is kept. */
export function rememberMethod(layout: Layout, kind: ChoiceKind, methodId: string): void {
  const choices = readChoices(layout)
  if (choices[kind] !== methodId) writeAtomically(choicesFile(layout), JSON.stringify({ ...choices, [kind]: methodId }))
}

export function forgetLogin(layout: Layout): void {
  remove(layout.login)
}

function readChoices(layout: Layout): Choices {
  return readJson<Choices>(choicesFile(layout)) ?? {}
}

function choicesFile(layout: Layout): string {
  return join(layout.login, 'method.json')
}
