import { type ReactNode, useState } from 'react'
import { toProblem } from '../../protocol/errors.js'
import type { Problem } from '../../protocol/values.js'
import { FormDialog } from './dialog.js'
import { ProblemNotice } from './messages.js'

type Props = {
  title: string
  confirm: string
  danger?: boolean
  /** The refusal that can be overruled, and the words on the button that does so. */
  overrule: { code: string; confirm: string }
  /** A change of it asks politely again. */
  version?: unknown
  onConfirm: (force: boolean) => Promise<unknown>
  onClose: () => void
  children: ReactNode
}

/** Tries without force. If that is refused, it shows what would be lost and offers to insist. */
export function ForceDialog({ overrule, onConfirm, children, ...form }: Props): ReactNode {
  const [refused, setRefused] = useState<{ problem: Problem; version: unknown }>()
  const problem = refused?.version === form.version ? refused?.problem : undefined
  const confirm = async (): Promise<boolean> => {
    try {
      await onConfirm(Boolean(problem))
      return true
    } catch (error) {
      if (toProblem(error).code !== overrule.code) throw error
      setRefused({ problem: toProblem(error), version: form.version })
      return false
    }
  }
  return (
    <FormDialog {...form} {...(problem && { confirm: overrule.confirm, danger: true })} onConfirm={confirm}>
      {children}
      <ProblemNotice problem={problem} />
    </FormDialog>
  )
}
