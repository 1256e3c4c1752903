import { Check, Copy, type LucideIcon } from 'lucide-react'
import { type ComponentProps, type MouseEvent, type ReactNode, useState } from 'react'
import { attempt } from '../state/requests.js'
import { navigate } from '../state/route.js'
import { t } from '../text/language.js'

type Look = 'plain' | 'primary' | 'danger' | 'quiet'

/** Ignores the second half of a double click, which may land on another button that has just taken the same place. */
export function Button({ look = 'plain', onClick, ...props }: ComponentProps<'button'> & { look?: Look }): ReactNode {
  return (
    <button
      type="button"
      {...props}
      className={`button ${look} ${props.className ?? ''}`}
      onClick={(event) => (event.detail < 2 ? onClick?.(event) : event.preventDefault())}
    />
  )
}

type IconButtonProps = ComponentProps<'button'> & { icon: LucideIcon; label: string; look?: Look }

export function IconButton({
  icon: Icon,
  label,
  look = 'quiet',
  className = '',
  ...props
}: IconButtonProps): ReactNode {
  return (
    <Button {...props} look={look} className={`icon-only ${className}`} aria-label={label} title={label}>
      <Icon />
    </Button>
  )
}

export function CopyButton({ text }: { text: string }): ReactNode {
  const [copied, setCopied] = useState(false)
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(text)
    setCopied(true)
    setTimeout(() => setCopied(false), 1500)
  }
  return <IconButton icon={copied ? Check : Copy} label={copied ? t.copied : t.copy} onClick={() => attempt(copy())} />
}

/** A link within the page. With a modifier key, the browser opens it as it would any other. */
export function Link(props: ComponentProps<'a'> & { href: string }): ReactNode {
  const follow = (event: MouseEvent): void => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return
    event.preventDefault()
    navigate(props.href)
  }
  return <a {...props} href={props.href} onClick={follow} />
}

/** A link out of the page. Anything but a web or mail address stays text. */
export function OuterLink({ href = '', ...props }: ComponentProps<'a'>): ReactNode {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return props.children
  return <a {...props} href={href} title={href} target="_blank" rel="noreferrer" />
}
