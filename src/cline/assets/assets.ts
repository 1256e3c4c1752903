import { dirname } from 'node:path'
import { workspaceRoots } from '../../config/workspace-risks.js'
import { realFolder } from '../../platform/project.js'
import { OneworksError } from '../../protocol/errors.js'
import type { SessionOptions } from '../../protocol/values.js'
import { type AgentDefinition, agentDefinitions, nativeAgentTools } from './agents.js'
import { type AssetPlace, type Catalog, catalogOf } from './catalog.js'
import { type ClineCode, clineCodeOf } from './cline-code.js'
import { idOf } from './instructions.js'
import { declaredNames, type NativeFile, nativeFiles } from './native-files.js'
import { selectRules } from './rules.js'
import { selectSkills } from './skills.js'
import type { Staged } from './staging.js'

export { stageAssets } from './staging.js'

/** A Cline process that was staged with one value must not be given a prompt once the value differs. */
export type Assets = {
  skills: Staged[]
  rules: Staged[]
  /** Where the user's own skills keep their files. Those of the project are in the workspace. */
  skillFolders: string[]
  agents: AgentDefinition[]
  /** The tools that Cline itself would make of the agent definitions. Theirs run unasked, so they are to be disabled. */
  nativeAgentTools: string[]
  code: ClineCode
  warnings: string[]
}

/**
 * All that the model is told from files. Cline has no switch against loading the workspace's rules and skills, but a
 * staged file replaces one of the same name. So each is staged as we read it, or as a blank if the model must not
 * see it. Throws `config_invalid` where that cannot be done.
 */
export function selectAssets(
  input: AssetPlace & {
    options: SessionOptions
    /** The part of `options` whose names must exist. */
    given: SessionOptions
  },
): Assets {
  const { cwd, oneworksHome, options, given } = input
  const catalog = catalogOf(input)
  const { rules, skills: offeredRules } = selectRules(catalog)
  if (options.systemPrompt?.trim()) rules.push({ name: 'Session instructions', body: options.systemPrompt })
  const skills = selectSkills(catalog, options, given)
  const roots = workspaceRoots(realFolder(cwd))
  const blanks = blanksFor(catalog, roots)
  return {
    skills: lastOfEachName([...blanks.skill, ...offeredRules, ...skills.map(({ source: _, ...skill }) => skill)]),
    rules: lastOfEachName([...blanks.rule, ...rules]),
    skillFolders: skills.flatMap(({ source }) => (source.scope === 'user' ? [realFolder(dirname(source.file))] : [])),
    agents: agentDefinitions(catalog),
    nativeAgentTools: roots.flatMap(nativeAgentTools),
    code: clineCodeOf(oneworksHome, catalog.root),
    warnings: catalog.warnings,
  }
}

/** A blank under every name that Cline could give a file of its own, whichever folder it takes for its root. */
function blanksFor(catalog: Catalog, roots: string[]): Record<NativeFile['kind'], Staged[]> {
  const blanks: Record<NativeFile['kind'], Staged[]> = { rule: [], skill: [] }
  const files = roots.flatMap((root) => (root === catalog.root ? catalog.native : nativeFiles(root)))
  for (const { kind, file, name, outranks } of files) {
    const declared = declaredNames(file)
    if (!declared || (outranks && !catalog.allows({ scope: 'cline', file }))) {
      throw new OneworksError(
        'config_invalid',
        `Cline would load ${file} by itself and send it to the model, but it is not a file that the agent may read.`,
        'Remove it, or put a plain Markdown file in its place.',
      )
    }
    blanks[kind].push(...[name, ...declared].map((each) => ({ name: each, disabled: true, body: 'Left out.' })))
  }
  return blanks
}

function lastOfEachName(entries: Staged[]): Staged[] {
  return [...new Map(entries.map((entry) => [idOf(entry.name), entry])).values()]
}
