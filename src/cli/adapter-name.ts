import { OneworksError } from '../protocol/errors.js'

/** The version in `cline@version`; undefined for plain `cline`. */
export function versionIn(adapter: string): string | undefined {
  const match = /^cline(?:@(.+))?$/.exec(adapter)
  if (!match)
    throw new OneworksError('usage', `There is no adapter "${adapter}".`, 'The only one is cline, or cline@VERSION.')
  return match[1]
}
