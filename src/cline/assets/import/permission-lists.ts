import { valueAt } from '../../../config/document.js'
import { parseRule } from '../../../config/rules.js'
import { toProblem } from '../../../protocol/errors.js'
import type { RuleLists } from '../../../protocol/modes.js'
import { Credentials } from './credentials.js'
import { ALREADY_THERE, type ImportPlan } from './plan.js'

/** Claude Code's `dontAsk` refuses what is not allowed, where ours approves it. */
const SAME_MODES = ['default', 'plan', 'acceptEdits']

/** Claude Code's `permissions`, or those of One Works. */
export function addPermissions(plan: ImportPlan, from: string, permissions: Record<string, unknown>): void {
  for (const [key, value] of Object.entries(permissions)) {
    const leave = (reason: string): void => void plan.left.push({ name: `permissions.${key}`, from, reason })
    const path = ['permissions', key]
    if (key === 'allow' || key === 'ask' || key === 'deny') addRules(plan, from, key, [value ?? []].flat())
    else if (key === 'additionalDirectories') leave('Give a session more folders with --add-dir.')
    else if (key !== 'defaultMode') leave('It has no counterpart here.')
    else if (valueAt(plan.config.value, path) != null) leave('The config already chooses a mode.')
    else if (!SAME_MODES.includes(String(value))) leave('That mode may approve more here, so choose it yourself.')
    else plan.steps.push({ kind: 'mode', name: String(value), from, to: plan.config.file, change: { path, value } })
  }
}

/** An allow rule that cannot be kept as it is is left. One that refuses is widened until it can. */
export function addRules(plan: ImportPlan, from: string, list: keyof RuleLists, rules: unknown[]): void {
  const path = ['permissions', list]
  const present = new Set([valueAt(plan.config.value, path)].flat())
  const added = new Set(plan.steps.flatMap((step) => (step.kind === list ? [step.name] : [])))
  for (const written of rules) {
    const text = typeof written === 'string' ? written.trim() : JSON.stringify(written)
    const name = new Credentials({}, []).inFile('hidden', text)
    const leave = (reason: string): void => void plan.left.push({ name: `${list}: ${name}`, from, reason })
    const fault = name === text ? faultOf(text) : 'It holds a credential.'
    const rule = fault ? list !== 'allow' && widened(name) : withOurPaths(text, list)
    if (fault) leave(rule ? `${fault} The wider ${rule} stands for it.` : fault)
    if (!rule || added.has(rule)) continue
    added.add(rule)
    if (present.has(rule)) leave(ALREADY_THERE)
    else plan.steps.push({ kind: list, name: rule, from, to: plan.config.file, change: { path, append: [rule] } })
  }
}

function faultOf(rule: string): string | undefined {
  try {
    parseRule(rule)
    return undefined
  } catch (error) {
    return toProblem(error).message.replace(`The rule ${JSON.stringify(rule)}`, 'It')
  }
}

/** The command's first plain words, or else the whole tool. Undefined for a tool that does not exist here. */
function widened(rule: string): string | undefined {
  const [, tool = '', words = ''] = /^([^()\s]*)(?:\(\s*((?:[\w./-]+(?: +|(?=:\*|\))))*))?/.exec(rule) ?? []
  return [...(tool === 'Bash' && words ? [`Bash(${words.trim()}:*)`] : []), tool].find((wider) => !faultOf(wider))
}

/** In Claude Code, `/src` is in the project and `//etc` is absolute. A rule of ours that refuses reads `/src` both ways. */
function withOurPaths(rule: string, list: keyof RuleLists): string {
  return rule.replace(/^((?:Read|\w*Edit|Write)\()(\/\/?)/, (_, opening: string, slashes: string) =>
    slashes === '/' && list === 'allow' ? `${opening}./` : `${opening}/`,
  )
}
