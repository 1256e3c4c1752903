import { grantTrust, type TrustOptions, trustOf } from '../config/trust.js'
import type { TrustItem } from '../protocol/values.js'
import { canAsk, printNote } from './output.js'

/** The items under their files, with `*` on those not agreed to yet. */
export function formatTrustItems(items: TrustItem[]): string {
  return items
    .map(({ file, reason, agreed, changed }, index) => {
      const heading = file === items[index - 1]?.file ? '' : `  ${file}\n`
      return `${heading}    ${agreed ? ' ' : '*'} ${reason}${changed ? ' (changed since you agreed)' : ''}`
    })
    .join('\n')
}

/** Shows what the project asks for and records a yes. False after a no, or with nobody to ask. */
export async function askTrust(cwd: string, options?: TrustOptions): Promise<boolean> {
  const { trusted, items, digest } = trustOf(cwd, process.env, options)
  if (trusted || !canAsk()) return trusted
  const changed = items.some((item) => item.agreed || item.changed)
  printNote(changed ? 'This project has changed since you trusted it:' : 'This project asks for your trust:', 'bold')
  printNote(formatTrustItems(items.filter((item) => !item.agreed)), 'yellow')
  const { confirm } = await import('@clack/prompts')
  const answer = await confirm({ message: 'Trust it?', initialValue: false, output: process.stderr })
  if (answer === true) grantTrust(cwd, process.env, digest, options)
  return answer === true
}
