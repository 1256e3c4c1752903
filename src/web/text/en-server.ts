import type { Glossary } from './server-words.js'

/** The server's English serves, but for next steps that are written for a terminal. */
export const serverEn: Glossary = {
  causes: {
    invalid_input: 'The server could not take that: a value is missing, too long or of the wrong kind.',
  },
  steps: {
    provider_auth: 'Export a working key in a terminal, run `oneworks web` there, then try again.',
    credential_missing: 'Export the key in a terminal, run `oneworks web` there, then try again.',
    context_overflow: 'Send /compact, or choose a model with a larger window.',
    folder_missing: 'Put the folder back, or continue in another.',
    session_not_found: 'Pick another from the list.',
    request_cap: 'If it was making progress, send another prompt to carry on.',
    timeout: 'Send another prompt to carry on.',
    server_lost: 'Everything shown so far is saved.',
    clash: 'Put those files right by hand, then try again.',
    nothing_to_undo: 'It may have been undone already.',
    unsaved_work: 'Apply or copy what you want to keep first.',
  },
}
