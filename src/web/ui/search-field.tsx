import { Search } from 'lucide-react'
import type { ReactNode } from 'react'

type Props = { label: string; value: string; onChange: (value: string) => void }

export function SearchField({ label, value, onChange }: Props): ReactNode {
  return (
    <label className="search">
      <Search />
      <input
        type="search"
        className="field"
        aria-label={label}
        placeholder={label}
        maxLength={1000}
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
    </label>
  )
}
