import type { Restored } from '../../protocol/changes.js'
import { toast } from '../state/requests.js'
import { t } from '../text/language.js'
import { wordReason } from '../text/problems.js'
import { withoutFlags } from '../text/server-words.js'
import { UNDO_ZH } from '../text/zh-undo.js'

/** Says what was done on disk, and what was left as it is. */
export function announce(done: string, { notCovered }: Restored): void {
  const lines = [
    done,
    ...(notCovered.length
      ? [t.notCovered, ...notCovered.map((each) => wordReason(withoutFlags(each) || each, UNDO_ZH))]
      : []),
  ]
  toast.set({ level: notCovered.length ? 'warning' : 'info', text: lines.join('\n') })
}
