import { ChevronDown, Cpu, Folder, type LucideIcon, Pencil, ShieldCheck, ShieldOff } from 'lucide-react'
import { type ReactElement, type ReactNode, useCallback, useState } from 'react'
import {
  approvesAll,
  EFFORT_CHOICES,
  type EffortChoice,
  PERMISSION_MODES,
  type PermissionMode,
} from '../../protocol/modes.js'
import type { Model } from '../../protocol/values.js'
import { formatTokens } from '../../protocol/wording.js'
import { api } from '../state/api.js'
import { useLoaded } from '../state/requests.js'
import { sessions } from '../state/session-list.js'
import { launchFolder } from '../state/tab.js'
import { baseName } from '../text/format.js'
import { t } from '../text/language.js'
import { Button } from '../ui/buttons.js'
import { FolderDialog } from '../ui/folder-dialog.js'
import { Menu, MenuChoice, MenuItem, MenuSeparator } from '../ui/menu.js'
import { TextDialog } from '../ui/text-dialog.js'

type PickerProps<T> = { value: T; onChange: (value: T) => void }

function trigger(Icon: LucideIcon, label: string, shown: string, className = ''): ReactElement {
  return (
    <Button look="quiet" className={`picker ${className}`} aria-label={`${label}: ${shown}`}>
      <Icon /> <span className="clip">{shown}</span> <ChevronDown />
    </Button>
  )
}

export function ModePicker({ value, onChange }: PickerProps<PermissionMode>): ReactNode {
  const { label } = t.modes[value]
  const risky = approvesAll(value)
  const options = PERMISSION_MODES.map((mode) => ({ value: mode, ...t.modes[mode] }))
  return (
    <Menu side="top" trigger={trigger(risky ? ShieldOff : ShieldCheck, t.mode, label, risky ? 'mode risky' : 'mode')}>
      <MenuChoice label={t.mode} value={value} options={options} onChange={onChange} />
    </Menu>
  )
}

/** Reads every session, so call it only for a menu that is open. */
function recent(field: 'model' | 'project', first: (string | null | undefined)[], limit: number): string[] {
  const used = [...sessions.value.values()].map((session) => session[field])
  return [...new Set([...first, ...used])].flatMap((each) => each || []).slice(0, limit)
}

const describeModel = (model?: Model): string | undefined =>
  model?.window ? t.window(formatTokens(model.window)) : undefined

type ModelProps = PickerProps<string> & { cwd: string; configured?: string | null }

function ModelChoices({ cwd, configured, value, onChange }: ModelProps): ReactNode {
  // A provider that cannot be asked now leaves the ids that were used before, and typing.
  const { value: listed = [] } = useLoaded(useCallback(() => api.listModels({ cwd }), [cwd]))
  const ids = [...new Set([...recent('model', [configured, value], 6), ...listed.map(({ id }) => id)])].slice(0, 6)
  const options = ids.map((id) => ({
    value: id,
    label: id,
    detail: describeModel(listed.find((each) => each.id === id)),
  }))
  return options.length > 0 && <MenuChoice label={t.model} value={value} options={options} onChange={onChange} />
}

function ModelDialog({ cwd, onChange, onClose }: ModelProps & { onClose: () => void }): ReactNode {
  const [listed] = useState(() => api.listModels({ cwd }).catch(() => []))
  const suggest = async (text: string) =>
    (await listed)
      .filter(({ id, name }) => `${id}\n${name}`.toLowerCase().includes(text.trim().toLowerCase()))
      .slice(0, 100)
      .map((model) => ({ value: model.id, detail: describeModel(model) }))
  return (
    <TextDialog
      title={t.model}
      label={t.modelHint}
      initial=""
      required
      maxLength={500}
      suggest={suggest}
      onSave={(text) => text && onChange(text)}
      onClose={onClose}
    />
  )
}

type EffortProps = { effort?: EffortChoice | null; onEffort: (effort: EffortChoice) => void }

export function ModelPicker({ effort, onEffort, ...props }: ModelProps & EffortProps): ReactNode {
  const [typing, setTyping] = useState(false)
  const shown = [props.value || t.defaultModel, effort && effort !== 'default' && t.efforts[effort]]
    .filter(Boolean)
    .join(' · ')
  return (
    <>
      <Menu side="top" trigger={trigger(Cpu, t.model, shown)}>
        <ModelChoices {...props} />
        <MenuItem icon={Pencil} label={t.otherModel} onClick={() => setTyping(true)} />
        <MenuSeparator />
        <MenuChoice
          label={t.effort}
          value={effort ?? 'default'}
          options={EFFORT_CHOICES.map((value) => ({ value, label: t.efforts[value] }))}
          onChange={onEffort}
        />
      </Menu>
      {typing && <ModelDialog {...props} onClose={() => setTyping(false)} />}
    </>
  )
}

function FolderChoices({ value, onChange }: PickerProps<string>): ReactNode {
  const folders = recent('project', [launchFolder.value, value], 12)
  const options = folders.map((folder) => ({ value: folder, label: baseName(folder), detail: folder }))
  return <MenuChoice label={t.folder} value={value} options={options} onChange={onChange} />
}

export function FolderPicker({ value, name, onChange }: PickerProps<string> & { name: string }): ReactNode {
  const [typing, setTyping] = useState(false)
  return (
    <>
      <Menu side="top" trigger={trigger(Folder, t.folder, name)}>
        <FolderChoices value={value} onChange={onChange} />
        <MenuSeparator />
        <MenuItem icon={Pencil} label={t.otherFolder} onClick={() => setTyping(true)} />
      </Menu>
      {typing && <FolderDialog initial={value} onSave={onChange} onClose={() => setTyping(false)} />}
    </>
  )
}
