import { OneworksError } from '../../protocol/errors.js'
import type { PromptCommand, SessionOptions } from '../../protocol/values.js'
import { type AssetPlace, type Catalog, catalogOf } from './catalog.js'
import { MARKDOWN } from './folders.js'
import { summaryOf } from './instructions.js'
import { selectSkills } from './skills.js'

/** `options` leave out the skills that the session leaves out. */
type Place = AssetPlace & { options?: SessionOptions }
type Command = PromptCommand & { body: string }

export function listCommands(place: Place): PromptCommand[] {
  return [...commandsOf(catalogOf(place), place.options).values()]
    .map(({ body: _, ...command }) => command)
    .sort((a, b) => a.name.localeCompare(b.name))
}

/**
 * Replaces a leading `/name` with that workflow or skill. The rest of the line fills `$ARGUMENTS`, or else follows the
 * text. Any other prompt stays as typed. Throws `config_invalid` for a workflow that exists and cannot be used.
 */
export function expandCommand(text: string, place: Place): string {
  const [opening, word, line = ''] = /^\/([^\s/]+)(?=\s|$)(.*)/.exec(text) ?? []
  if (!opening || !word) return text
  const catalog = catalogOf(place)
  const commands = commandsOf(catalog, place.options)
  // The extension has people type a workflow's whole file name.
  const name = commandName(word.replace(MARKDOWN, ''))
  const command = commands.get(commandName(word)) ?? commands.get(name)
  if (!command) {
    const source = catalog.workflows().find((workflow) => commandName(workflow.name) === name)
    const fault = source && catalog.warnings.find((warning) => warning.includes(source.file))
    if (fault) throw new OneworksError('config_invalid', fault, 'Mend that file, then send the prompt again.')
    return text
  }
  const { body } = command
  const given = line.trim()
  const filled = body.includes('$ARGUMENTS') ? body.replaceAll('$ARGUMENTS', () => given) : `${body}\n\n${given}`
  return filled.trimEnd() + text.slice(opening.length)
}

/** As in Cline, a skill wins over a workflow of its name. */
function commandsOf(catalog: Catalog, options?: SessionOptions): Map<string, Command> {
  const workflows = catalog.workflows().flatMap((source) => {
    const workflow = catalog.read('workflow', source)
    return workflow && !workflow.disabled ? [{ ...workflow, name: workflow.name || source.name }] : []
  })
  const commands = new Map<string, Command>()
  for (const [kind, entries] of [
    ['workflow', workflows],
    ['skill', selectSkills(catalog, options)],
  ] as const) {
    for (const entry of entries) {
      const name = commandName(entry.name)
      if (name) commands.set(name, { name, kind, description: summaryOf(entry), body: entry.body })
    }
  }
  return commands
}

function commandName(name: string): string {
  const words = name
    .normalize('NFC')
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}_.:@]+/gu)
  return words?.join('-') ?? ''
}
