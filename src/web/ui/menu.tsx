import { Menu as Base } from '@base-ui/react/menu'
import { Check, type LucideIcon } from 'lucide-react'
import type { ReactElement, ReactNode } from 'react'

type MenuProps = {
  trigger: ReactElement
  side?: 'top' | 'bottom'
  align?: 'start' | 'center' | 'end'
  children: ReactNode
}

export function Menu({ trigger, side, align = 'start', children }: MenuProps): ReactNode {
  return (
    <Base.Root>
      <Base.Trigger render={trigger} />
      <Base.Portal>
        <Base.Positioner side={side} align={align} sideOffset={6} className="menu-place">
          <Base.Popup className="menu">{children}</Base.Popup>
        </Base.Positioner>
      </Base.Portal>
    </Base.Root>
  )
}

type ItemProps = { icon: LucideIcon; label: string; detail?: string; danger?: boolean; onClick: () => void }

export function MenuItem({ icon: Icon, label, detail, danger, onClick }: ItemProps): ReactNode {
  return (
    <Base.Item className={danger ? 'menu-item danger' : 'menu-item'} onClick={onClick}>
      <Icon />
      <span className="grow">
        {label}
        {detail && <small>{detail}</small>}
      </span>
    </Base.Item>
  )
}

export const MenuSeparator = (): ReactNode => <Base.Separator className="menu-separator" />

type ChoiceProps<T> = {
  label: string
  value: T
  options: { value: T; label: string; detail?: string }[]
  onChange: (value: T) => void
}

export function MenuChoice<T extends string>({ label, value, options, onChange }: ChoiceProps<T>): ReactNode {
  return (
    <Base.RadioGroup value={value} onValueChange={(chosen) => onChange(chosen)}>
      <Base.GroupLabel className="menu-label">{label}</Base.GroupLabel>
      {options.map((option) => (
        <Base.RadioItem key={option.value} value={option.value} className="menu-item" closeOnClick>
          <span className="grow">
            {option.label}
            {option.detail && <small>{option.detail}</small>}
          </span>
          <Check className="tick" />
        </Base.RadioItem>
      ))}
    </Base.RadioGroup>
  )
}

type SwitchProps = { label: string; checked: boolean; onChange: (checked: boolean) => void }

export function MenuSwitch({ label, checked, onChange }: SwitchProps): ReactNode {
  return (
    <Base.CheckboxItem className="menu-item" checked={checked} onCheckedChange={onChange}>
      <span className="grow">{label}</span>
      <span className="switch" />
    </Base.CheckboxItem>
  )
}
