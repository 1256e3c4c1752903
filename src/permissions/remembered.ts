import { parseRule } from '../config/rules.js'
import { OneworksError, toProblem } from '../protocol/errors.js'

/** For rules that a person edited in an answer, or gave with `--allow` or `--deny`. */
export function checkRemembered(rules: string[]): void {
  try {
    for (const rule of rules) parseRule(rule)
  } catch (error) {
    const hint = 'Write a rule such as Bash(npm test:*), Edit(src/**), WebFetch(domain:example.com) or mcp__SERVER.'
    throw new OneworksError('usage', toProblem(error).message, hint)
  }
}
