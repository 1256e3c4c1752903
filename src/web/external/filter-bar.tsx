import type { ReactNode } from 'react'
import { t } from '../text/language.js'
import { SearchField } from '../ui/search-field.js'
import { type Filter, STATES } from './filter.js'

type Props = { filter: Filter; folders: string[]; onChange: (filter: Filter) => void }

export function FilterBar({ filter, folders, onChange }: Props): ReactNode {
  const change = (part: Partial<Filter>): void => onChange({ ...filter, ...part })
  return (
    <div className="row wrap filters">
      <SearchField label={t.searchHistory} value={filter.query} onChange={(query) => change({ query })} />
      <select
        className="field"
        aria-label={t.project}
        value={filter.folder}
        onChange={(event) => change({ folder: event.target.value })}
      >
        <option value="">{t.allProjects}</option>
        {folders.map((folder) => (
          <option key={folder} value={folder}>
            {folder}
          </option>
        ))}
      </select>
      <select
        className="field"
        aria-label={t.show}
        value={filter.state}
        onChange={(event) => change({ state: event.target.value as Filter['state'] })}
      >
        {STATES.map((state) => (
          <option key={state} value={state}>
            {t.filters[state]}
          </option>
        ))}
      </select>
      <label className="row">
        <input
          type="checkbox"
          checked={filter.subAgents}
          onChange={(event) => change({ subAgents: event.target.checked })}
        />
        {t.subAgents}
      </label>
    </div>
  )
}
