import { OneworksError } from '../../protocol/errors.js'

/** The model reads only the message, so the next step is part of it. */
export const editFailed = (message: string): OneworksError => new OneworksError('edit_failed', message)

export const clipped = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length)}…` : text
