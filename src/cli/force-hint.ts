import { OneworksError } from '../protocol/errors.js'

/** The host's messages are shown in the page too, so they name no flag. This adds it to the error with that code. */
export function withForceHint(code: string, effect: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof OneworksError) || error.code !== code || error.hint?.includes('--force')) throw error
    throw new OneworksError(code, error.message, `${error.hint ?? ''} --force ${effect}.`.trim())
  }
}
