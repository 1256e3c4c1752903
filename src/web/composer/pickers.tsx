import { ChevronDown, Cpu, Folder, type LucideIcon, Pencil, ShieldCheck, ShieldOff } from 'lucide-react'
import { type ReactElement, type ReactNode, useState } from 'react'
import { approvesAll, PERMISSION_MODES, type PermissionMode } from '../../protocol/modes.js'
import { launchFolder } from '../state/api.js'
import { sessions } from '../state/session-list.js'
import { baseName } from '../text/format.js'
import { t } from '../text/language.js'
import { Button } from '../ui/buttons.js'
import { TextDialog } from '../ui/dialog.js'
import { Menu, MenuChoice, MenuItem, MenuSeparator } from '../ui/menu.js'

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
  const button = approvesAll(value) ? trigger(ShieldOff, t.mode, label, 'risky') : trigger(ShieldCheck, t.mode, label)
  const options = PERMISSION_MODES.map((mode) => ({ value: mode, ...t.modes[mode] }))
  return (
    <Menu side="top" trigger={button}>
      <MenuChoice label={t.mode} value={value} options={options} onChange={onChange} />
    </Menu>
  )
}

type RecentProps = PickerProps<string> & { label: string; first?: string | null; field: 'model' | 'project' }

/** Rendered only while its menu is open, since it reads every session. */
function RecentChoices({ label, value, first, field, onChange }: RecentProps): ReactNode {
  const used = [...sessions.value.values()].map((session) => session[field])
  const options = [...new Set([first, value, ...used])]
    .flatMap((each) => each || [])
    .slice(0, 12)
    .map((each) => ({
      value: each,
      ...(field === 'model' ? { label: each } : { label: baseName(each), detail: each }),
    }))
  if (!options.length) return null
  return (
    <>
      <MenuChoice label={label} value={value} options={options} onChange={onChange} />
      <MenuSeparator />
    </>
  )
}

type OpenProps = RecentProps & { button: ReactElement; other: string; hint: string }

/** Offers what earlier sessions used, and any other value by typing. */
function OpenPicker({ button, other, hint, ...choices }: OpenProps): ReactNode {
  const [typing, setTyping] = useState(false)
  const { label, value, onChange } = choices
  return (
    <>
      <Menu side="top" trigger={button}>
        <RecentChoices {...choices} />
        <MenuItem icon={Pencil} label={other} onClick={() => setTyping(true)} />
      </Menu>
      {typing && (
        <TextDialog
          title={label}
          label={hint}
          initial={value}
          required
          onSave={(text) => text && onChange(text)}
          onClose={() => setTyping(false)}
        />
      )}
    </>
  )
}

export function ModelPicker(props: PickerProps<string> & { first?: string | null }): ReactNode {
  const button = trigger(Cpu, t.model, props.value || t.defaultModel)
  return <OpenPicker {...props} button={button} field="model" label={t.model} other={t.otherModel} hint={t.modelHint} />
}

export function FolderPicker(props: PickerProps<string>): ReactNode {
  const button = trigger(Folder, t.folder, baseName(props.value))
  const words = { label: t.folder, other: t.otherFolder, hint: t.folderHint }
  return <OpenPicker {...props} {...words} button={button} field="project" first={launchFolder.value} />
}
