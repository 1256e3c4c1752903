import { grantTrust, trustOf } from '../../config/trust.js'
import { printLine } from '../output.js'
import { formatTrustItems } from '../trust-prompt.js'

export function trust(): void {
  // A later command may choose another binary with -A, so what that one would load is listed too.
  const options = { anyBinary: true }
  const { trusted, items, digest } = trustOf(process.cwd(), process.env, options)
  if (!items.length) {
    printLine('This project has nothing that needs trust.')
    return
  }
  printLine(formatTrustItems(items))
  grantTrust(process.cwd(), process.env, digest, options)
  printLine(trusted ? 'Already trusted.' : 'Trusted, with the new items marked *. A change to any of them asks again.')
}
