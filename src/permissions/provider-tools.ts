import type { Rule } from '../config/rules.js'
import { approvesAll } from '../protocol/modes.js'
import { listed } from './matching.js'
import type { PolicyContext } from './vocabulary.js'

/**
 * Which of the tools that the provider runs by itself may be offered to the model. Nobody can be asked about a call to
 * one, nor can its hosts be checked, so any rule that could stand against it takes it away.
 */
export function providerTools({ mode, rules }: Pick<PolicyContext, 'mode' | 'rules'>): {
  search: boolean
  images: boolean
} {
  const refusing = listed([...rules.deny, ...rules.ask])
  const offered = (own: Rule['on'], related: Rule['on'][]): boolean =>
    (approvesAll(mode) || listed(rules.allow).some(({ rule }) => rule.on === own && !rule.refusesOnly)) &&
    !refusing.some(({ rule }) => [own, 'other', 'everything', ...related].includes(rule.on))
  return { search: offered('web-search', ['fetch', 'search']), images: mode !== 'plan' && offered('images', []) }
}
