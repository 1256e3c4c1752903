import { useEffect, useRef, useState } from 'react'
import type { PromptToken } from '../../protocol/view/prompt-token.js'
import { api } from '../state/api.js'
import type { Suggestion } from '../ui/suggestions.js'

const LISTED = 30

async function find(
  place: { cwd: string; session?: string },
  kind: PromptToken['kind'],
  query: string,
  own: Suggestion[],
): Promise<Suggestion[]> {
  if (kind === 'file')
    return (await api.findFiles({ cwd: place.cwd, text: query, limit: LISTED })).map((value) => ({ value }))
  const listed = (await api.listCommands(place)).map(({ name, description }) => ({
    value: name,
    detail: description,
  }))
  const rank = ({ value }: Suggestion): number => value.toLowerCase().indexOf(query.toLowerCase())
  return [...own, ...listed.filter(({ value }) => !own.some((command) => command.value === value))]
    .filter((command) => rank(command) >= 0)
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, LISTED)
    .map((command) => ({ ...command, label: `/${command.value}` }))
}

/** The files or commands that fit what is being typed. The last list stays, as `stale`, until the next is there. */
export function useCompletion(
  cwd: string,
  session: string | undefined,
  token: PromptToken | undefined,
  ownCommands: Suggestion[],
): { suggestions: Suggestion[]; stale: boolean } {
  const [found, setFound] = useState<{ kind: string; query: string; suggestions: Suggestion[] }>()
  const { kind, query = '' } = token ?? {}
  // One search at a time: in a large project each takes longer than a key does, and they would pile up.
  const searching = useRef<Promise<unknown>>(Promise.resolve())
  useEffect(() => {
    if (!kind) return setFound(undefined)
    const left = new AbortController()
    searching.current = searching.current
      .then(() => (left.signal.aborted ? [] : find({ cwd, session }, kind, query, ownCommands)))
      // Whatever keeps the list from loading also stops the prompt, which reports it.
      .catch(() => [])
      .then((suggestions) => left.signal.aborted || setFound({ kind, query, suggestions }))
    return () => left.abort()
  }, [cwd, session, kind, query, ownCommands])
  return { suggestions: found && found.kind === kind ? found.suggestions : [], stale: found?.query !== query }
}
