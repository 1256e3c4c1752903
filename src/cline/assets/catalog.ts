import { existsSync, realpathSync } from 'node:fs'
import { basename, join, relative, sep } from 'node:path'
import { nearestFolderWith, realFolder } from '../../platform/project.js'
import { toProblem } from '../../protocol/errors.js'
import { entriesOf, filesBelow, isVisible, kindOf, MARKDOWN } from './folders.js'
import { type Instructions, readInstructions } from './instructions.js'
import { type NativeFile, nativeFiles } from './native-files.js'

export type AssetPlace = {
  cwd: string
  project: string
  oneworksHome: string
  /**
   * Whether the agent could read this file unasked, if `folder` were part of its workspace. The git root's files
   * count for a project further down. Omitted: no rule applies, and only the workspace bounds what is read.
   */
  mayRead?(path: string, folder: string): boolean
}

/** `user` files are in the home, `project` files in `.oo`, and `cline` files where Cline looks in the git root. */
export type Source = { scope: 'user' | 'project' | 'cline'; file: string; name: string }
export type Catalog = ReturnType<typeof catalogOf>

/** Other tools keep their rules in `.mdc` files, or in one such as `.cursorrules`, and people link to those. */
const INSTRUCTIONS = /\.(md|mdc|markdown|txt|ya?ml)$|rules$/i
const WITHHELD = 'it lies outside the workspace, or reading it is denied or needs approval. A Read rule can allow it'

/** The files that instruct the model in one place, weakest first, and the one way to read them. */
export function catalogOf({ cwd, project, oneworksHome, mayRead = isInside }: AssetPlace) {
  const root = nearestFolderWith(realFolder(cwd), ['.git']) ?? realFolder(cwd)
  const homes = { user: oneworksHome, project: join(project, '.oo') }
  const native: NativeFile[] = nativeFiles(root)
  const warnings: string[] = []

  /** The user's own files are there to be sent, wherever their links lead. */
  const allows = ({ scope, file }: Pick<Source, 'scope' | 'file'>): boolean =>
    scope === 'user' || mayRead(file, scope === 'cline' ? root : project)
  const markdownIn = (scope: Source['scope'], folder: string, skip: string[] = []): Source[] =>
    filesBelow(
      folder,
      (inner) => isVisible(inner) && !skip.includes(relative(folder, inner)) && allows({ scope, file: inner }),
    )
      .filter((file) => isVisible(file) && (scope === 'cline' ? MARKDOWN : /\.(md|markdown)$/i).test(file))
      .map((file) => ({ scope, file, name: relative(folder, file).replace(MARKDOWN, '').replaceAll(sep, '/') }))
  const inHomes = (find: (scope: Source['scope'], home: string) => Source[]): Source[] => [
    ...find('user', homes.user),
    ...find('project', homes.project),
  ]
  const ofCline = (kind: NativeFile['kind']): Source[] =>
    native
      .filter((each) => each.kind === kind && !each.outranks)
      .map(({ file, name }) => ({ scope: 'cline', file, name }))

  const open = (source: Source): Instructions => {
    if (!existsSync(source.file)) throw new Error('it is missing')
    if (!allows(source)) throw new Error(WITHHELD)
    if (!INSTRUCTIONS.test(realpathSync.native(source.file))) throw new Error('it is not a Markdown file')
    return readInstructions(source.file)
  }

  return {
    root,
    native,
    warnings,
    allows,
    /** Nothing for a file that is faulty or withheld, and a warning that says why. */
    read(kind: string, source: Source): Instructions | undefined {
      try {
        const instructions = open(source)
        if (instructions.body || instructions.disabled) return instructions
        if (source.scope === 'cline') return undefined
        throw new Error('it has no instructions')
      } catch (error) {
        const cause = toProblem(error).message.split('\n')[0]?.replace(/[:.]$/, '')
        warnings.push(`The ${kind} ${source.name} was left out: ${cause} (${source.file}).`)
        return undefined
      }
    },
    rules: (): Source[] => [
      ...ofCline('rule'),
      // The extension reads subfolders too; the CLI does not.
      ...[
        ...markdownIn('cline', join(root, '.clinerules'), ['workflows', 'hooks', 'skills']),
        ...markdownIn('cline', join(root, '.cline/rules')),
      ].filter(({ name }) => name.includes('/')),
      ...inHomes((scope, home) => markdownIn(scope, join(home, 'rules'))),
    ],
    skills: (): Source[] => [
      ...ofCline('skill'),
      ...inHomes((scope, home) =>
        entriesOf(join(home, 'skills'))
          .filter((entry) => isVisible(entry) && kindOf(entry) === 'folder')
          .map((folder) => ({ scope, file: join(folder, 'SKILL.md'), name: basename(folder) })),
      ),
    ],
    workflows: (): Source[] => [
      ...markdownIn('user', join(homes.user, 'workflows')),
      ...['.clinerules', '.cline'].flatMap((home) => markdownIn('cline', join(root, home, 'workflows'))),
      ...markdownIn('project', join(homes.project, 'workflows')),
    ],
    agents: (): Source[] =>
      [join(homes.user, 'agents'), join(root, '.cline/agents')].flatMap((folder, index) =>
        entriesOf(folder)
          .filter((file) => /\.ya?ml$/i.test(file))
          .map((file): Source => ({ scope: index ? 'cline' : 'user', file, name: basename(file) })),
      ),
  }
}

function isInside(path: string, folder: string): boolean {
  return realFolder(path).startsWith(realFolder(folder) + sep)
}
