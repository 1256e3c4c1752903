import { useEffect, useState } from 'react'
import type { PromptToken } from '../../protocol/view/prompt-token.js'
import { api } from '../state/api.js'
import type { Suggestion } from '../ui/suggestions.js'

const LISTED = 30

async function find(cwd: string, kind: PromptToken['kind'], query: string, own: Suggestion[]): Promise<Suggestion[]> {
  if (kind === 'file') return (await api.findFiles({ cwd, text: query, limit: LISTED })).map((value) => ({ value }))
  const listed = (await api.listCommands({ cwd })).map(({ name, description }) => ({
    value: name,
    detail: description,
  }))
  const place = ({ value }: Suggestion): number => value.toLowerCase().indexOf(query.toLowerCase())
  return [...own, ...listed.filter(({ value }) => !own.some((command) => command.value === value))]
    .filter((command) => place(command) >= 0)
    .sort((a, b) => place(a) - place(b))
    .slice(0, LISTED)
    .map((command) => ({ ...command, label: `/${command.value}` }))
}

/** The files or commands that fit what is being typed. The last list stays, as `stale`, until the next is there. */
export function useCompletion(
  cwd: string,
  token: PromptToken | undefined,
  ownCommands: Suggestion[],
): { suggestions: Suggestion[]; stale: boolean } {
  const [found, setFound] = useState<{ kind: string; query: string; suggestions: Suggestion[] }>()
  const { kind, query = '' } = token ?? {}
  useEffect(() => {
    if (!kind) return setFound(undefined)
    const left = new AbortController()
    void find(cwd, kind, query, ownCommands)
      // Whatever keeps the list from loading also stops the prompt, which reports it.
      .catch(() => [])
      .then((suggestions) => left.signal.aborted || setFound({ kind, query, suggestions }))
    return () => left.abort()
  }, [cwd, kind, query, ownCommands])
  return { suggestions: found && found.kind === kind ? found.suggestions : [], stale: found?.query !== query }
}
