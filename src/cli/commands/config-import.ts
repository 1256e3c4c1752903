import {
  ALREADY_THERE,
  carryOut,
  type ImportPlan,
  importConfig,
  isCode,
  planImport,
  reportOf,
  type Step,
  withoutCode,
} from '../../cline/index.js'
import { OneworksError } from '../../protocol/errors.js'
import type { ConfigFlags } from '../flags.js'
import { canAsk, printJson, printLine, printNote } from '../output.js'

export type ImportFlags = ConfigFlags & { dryRun?: boolean; withCode?: boolean }

/** Shows what it would bring, then brings it. In a terminal it asks first. */
export async function importConfigCommand(from: string, flags: ImportFlags): Promise<void> {
  const request = { ...flags, cwd: process.cwd(), from }
  if (flags.json) {
    printJson(await importConfig(request, process.env))
    return
  }
  const plan = await planImport(request, process.env)
  if (!plan.steps.length && !plan.left.length) {
    printLine(from === 'cline' ? 'No set-up of Cline was found.' : `${from} has no servers or permission rules.`)
  } else if (!(await showAndBring(plan, flags, printLine))) throw new OneworksError('cancelled', 'Nothing was brought.')
}

/** For the first run. It says nothing unless Cline's set-up has something to bring. */
export async function offerImport(): Promise<void> {
  const plan = await planImport({ cwd: process.cwd(), from: 'cline' }, process.env)
  if (!plan.steps.length) return
  printNote('You have a set-up for Cline.', 'bold')
  if (!(await showAndBring(plan, {}, printNote))) printNote('To bring it later, run `oneworks config import cline`.')
}

/** False if the person said no. */
async function showAndBring(whole: ImportPlan, flags: ImportFlags, print: (text: string) => void): Promise<boolean> {
  const asks = canAsk() && !flags.dryRun
  let plan = asks || flags.withCode ? whole : withoutCode(whole)
  print(describe(plan))
  if (asks && plan.steps.length) {
    if (!(await confirm('Bring it?', true))) return false
    const question = 'The hooks and plugins too? They would run in every session, outside the sandbox.'
    if (plan.steps.some(isCode) && !flags.withCode && !(await confirm(question, false))) plan = withoutCode(plan)
  }
  if (!flags.dryRun) await carryOut(plan)
  const { brought, variables } = reportOf(plan)
  if (variables.length)
    print(`No credential is copied. Export these, with the values from the source: ${variables.join(', ')}`)
  print(
    flags.dryRun ? 'This was a dry run: nothing was written.' : `Brought ${brought.length}, left ${plan.left.length}.`,
  )
  return true
}

async function confirm(message: string, initialValue: boolean): Promise<boolean> {
  const prompts = await import('@clack/prompts')
  return (await prompts.confirm({ message, initialValue, output: process.stderr })) === true
}

function describe({ steps, left }: ImportPlan): string {
  const oneLine = (text: string): string => text.replace(/\s+/g, ' ')
  const heading = (step: Step | undefined): string =>
    step && 'change' in step ? `From ${step.from} to ${step.to}:` : 'Files:'
  const brought = steps.flatMap((step, index) => [
    ...(index && heading(step) === heading(steps[index - 1]) ? [] : [oneLine(heading(step))]),
    `  ${step.kind.padEnd(9)}${oneLine('change' in step ? [step.name, step.detail].filter(Boolean).join(': ') : `${step.from} → ${step.to}`)}`,
  ])
  const others = left.filter(({ reason }) => reason !== ALREADY_THERE)
  const there = left.length - others.length
  return [
    ...(steps.length ? brought : ['There is nothing new to bring.']),
    ...(left.length ? ['Left:'] : []),
    ...others.map(({ name, from, reason }) => `  ${oneLine(`${name} (${from}): ${reason}`)}`),
    ...(there ? [`  ${there} already there.`] : []),
  ].join('\n')
}
