import { expect, it } from 'vitest'
import { seatbeltProfile } from './seatbelt-profile.js'

const TREE = '/Users/dev/.oneworks/worktrees/my "tree"'
const view = {
  readable: ['/usr', '/Users/dev/.nvm'],
  working: [TREE],
  caches: [],
  opened: [TREE],
  hidden: ['/Users/dev/.oneworks', `${TREE}/conf/.env`],
  readOnly: [`${TREE}/.oo`],
  gitConfigs: [],
  endpoints: [],
  links: new Map(),
  repositories: [],
}
const confined = (write: boolean) =>
  seatbeltProfile(view, { write, scratch: ['/private/tmp/ours'], foreignPorts: [5432] })

/** What the last rule that fits says, as Seatbelt decides. */
function allows(profile: string, operation: string, path: string): boolean {
  const fitting = profile.split('\n').filter((rule) => {
    const [, operations = ''] = /^\((?:allow|deny) ([^()]*)/.exec(rule) ?? []
    const named = operations
      .trim()
      .split(' ')
      .some(
        (name) =>
          name === 'default' || name === operation || (name.endsWith('*') && operation.startsWith(name.slice(0, -1))),
      )
    const filters = [...rule.matchAll(/\((subpath|literal) ("(?:[^"\\]|\\.)*")\)/g)].map(([, kind, text]) => [
      kind,
      JSON.parse(text),
    ])
    return (
      named &&
      (filters.length === 0 ||
        filters.some(([kind, other]) => path === other || (kind === 'subpath' && path.startsWith(`${other}/`))))
    )
  })
  return fitting.at(-1).startsWith('(allow')
}

it.each([
  // A path; whether it is read and written by a try, by a command that may write, and by an open one.
  [`${TREE}/a.txt`, 'r-', 'rw', 'rw'],
  [`${TREE}/conf/.env`, '--', '--', '--'],
  [`${TREE}/.oo/rules/a.md`, 'r-', 'r-', 'r-'],
  ['/Users/dev/.oneworks/sessions.db', '--', '--', '--'],
  ['/Users/dev/notes.txt', '--', '--', 'rw'],
  ['/Users/dev/.nvm/node', 'r-', 'r-', 'rw'],
  ['/private/tmp/ours/a', 'rw', 'rw', 'rw'],
])('decides %s', (path, ...expected) => {
  const access = (profile: string) =>
    (allows(profile, 'file-read-data', path) ? 'r' : '-') + (allows(profile, 'file-write-data', path) ? 'w' : '-')
  expect([confined(false), confined(true), seatbeltProfile(view)].map(access)).toEqual(expected)
})

it("keeps a protected file's folders from being renamed, and a foreign port from being reached", () => {
  expect(
    [`${TREE}/conf`, `${TREE}/conf/other`].map((path) => allows(confined(true), 'file-write-unlink', path)),
  ).toEqual([false, true])
  expect(confined(true)).toContain('(remote ip "localhost:*"))\n(deny network-outbound (remote ip "localhost:5432"))')
})
