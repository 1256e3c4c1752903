import { OneworksError } from '../../protocol/errors.js'
import type { Item } from '../../protocol/transcript.js'
import { t } from './language.js'
import { OWN_CODE, type Sentences, translate, type Worded, wordProblem } from './server-words.js'

/** For what the page itself refuses. */
export const refusal = (message: string): OneworksError => new OneworksError(OWN_CODE, message)

/** The notice that ends a turn has its problem's hint as its last line. */
export function wordNotice({ code, text }: Item & { kind: 'notice' }): Worded {
  const cut = text.lastIndexOf('\n')
  const parts = cut < 0 ? { message: text } : { message: text.slice(0, cut), hint: text.slice(cut + 1) }
  return wordProblem({ code, ...parts }, t.server)
}

/** A sentence that comes with no code, such as why a call needs approval. An unknown one is too important to hide. */
export const wordReason = (reason: string, more?: Sentences): string => translate(reason, t.server, more) ?? reason
