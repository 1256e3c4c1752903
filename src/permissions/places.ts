import { isAbsolute, resolve, sep } from 'node:path'
import picomatch from 'picomatch'
import type { Disk, Place, PolicyContext } from './context.js'

const SECRET_NAME =
  /^(\.env(\.(?!(example|sample|template|dist)$)[^/]+)?|[^/]+\.(env|pem|key|p12|pfx|keystore|tfstate|tfvars)|id_(rsa|dsa|ecdsa|ed25519)|\.(envrc|npmrc|pypirc|netrc|pgpass|git-credentials|dev\.vars)|\.?(credentials|secrets?)(\.(json|ya?ml|toml|txt))?)$/i
const SECRET_FOLDER = /(^|\/)\.(ssh|aws|gnupg|kube|docker)\//i
/** What git, this host or Cline would run or obey without asking. */
const CONTROL_FILES = [
  '.git',
  '.oo',
  '.oo.config.*',
  '.oo.dev.config.*',
  ...['.cline/agents', '.cline/hooks', '.cline/plugins', '.clinerules/hooks'].flatMap((folder) => [
    folder,
    `**/${folder}`,
  ]),
  'bunfig.toml',
]

export type Places = ReturnType<typeof placesOf>

/** Answers questions about paths, for one decision. */
export function placesOf(context: PolicyContext, disk: Disk) {
  const real = (path: string): string => disk.realPath(path) ?? path
  const [cwd, project, oneworksHome] = [real(context.cwd), real(context.project), real(context.oneworksHome)]
  // A home folder kept in git is a project, but not one to be read at will from any folder below it.
  const workspace = below(project, real(context.userHome)) === undefined ? project : cwd
  const spellings = (place: Place): string[] =>
    place.written === place.real ? [place.real] : [place.written, place.real]
  const local = (path: string): string => below(project, path) ?? path.replaceAll(sep, '/').replace(/^\//, '')
  const inSkills = (place: Place): boolean => below(real(resolve(oneworksHome, 'skills')), place.real) !== undefined

  /** The folders that a glob starts from. `wide`: every reading of it, for a rule that refuses. */
  const rootsOf = (base: string, wide: boolean): string[] => {
    const outside = base === '~' || base.startsWith('~/') || isAbsolute(base)
    const root = resolve(
      project,
      base.replace(/^~(?=\/|$)/, () => context.userHome),
    )
    if (!wide) return [outside ? real(root) : root]
    return [root, ...(outside ? [resolve(project, `./${base}`)] : [])].flatMap((path) => [path, real(path)])
  }

  const tests = new Map<string, (path: string) => boolean>()
  const testOf = (glob: string, wide: boolean): ((path: string) => boolean) => {
    const fold = (text: string): string => (wide ? text.normalize('NFC').toLowerCase() : text)
    const parts = glob.replace(/(?<=.)\/+$/, '').split('/')
    const firstWild = parts.findIndex((part) => /(?<!\\)[*?[{]/.test(part))
    const [base, rest] = firstWild < 0 ? [parts, []] : [parts.slice(0, firstWild), parts.slice(firstWild)]
    const roots = rootsOf(base.map((part) => `${part.replace(/\\(.)/g, '$1')}/`).join(''), wide).map(fold)
    // `vault/**` covers the folder itself, which a command can name to reach all that is in it.
    const fitsRest = rest.some((part) => part !== '**') ? matcher(fold(rest.join('/'))) : () => true
    const anyDepth = parts.length === 1 || parts[0] === '**' ? matcher(fold(`**/${parts.join('/')}`)) : () => false
    return (path) =>
      roots.some((root) => {
        const tail = below(root, fold(path))
        return tail !== undefined && fitsRest(tail)
      }) ||
      ((wide || below(project, path) !== undefined) && anyDepth(fold(local(path))))
  }

  /** A rule that allows must fit where the path leads; one that refuses may fit either spelling, in any case. */
  const covers = (glob: string, place: Place, wide: boolean): boolean => {
    const key = `${wide}${glob}`
    const test = tests.get(key) ?? testOf(glob, wide)
    tests.set(key, test)
    return wide ? spellings(place).some(test) : test(place.real)
  }

  return {
    cwd,
    covers,
    inSkills,
    /** `path` is absolute. Its `..` parts are followed after its links, as the kernel does. */
    at(path: string): Place | undefined {
      const target = disk.realPath(path)
      return target === undefined ? undefined : { written: resolve(path), real: target }
    },
    inWorkspace: (place: Place): boolean => [workspace, cwd].some((root) => below(root, place.real) !== undefined),
    isSecret: (place: Place): boolean =>
      spellings(place)
        .map(local)
        .some((path) => SECRET_NAME.test(path.slice(path.lastIndexOf('/') + 1)) || SECRET_FOLDER.test(path)) ||
      (below(oneworksHome, place.real) !== undefined && !inSkills(place)),
    isControl: (place: Place): boolean =>
      CONTROL_FILES.some((glob) => covers(glob, place, true)) ||
      [oneworksHome, context.agentHome, ...context.pluginFiles].some((path) => covers(escaped(path), place, true)),
    /** The glob that names this file alone. */
    globFor(place: Place): string {
      const tail = below(project, place.real)
      return escaped(tail === undefined ? place.real : `./${tail}`)
    },
  }
}

/** The rest of `path` inside `root`, with forward slashes. Both are normalised. */
function below(root: string, path: string): string | undefined {
  if (path === root) return ''
  const prefix = root.endsWith(sep) ? root : root + sep
  return path.startsWith(prefix) ? path.slice(prefix.length).replaceAll(sep, '/') : undefined
}

function escaped(path: string): string {
  return path
    .split(sep)
    .join('/')
    .replace(/[\\*?[\]{}]/g, '\\$&')
}

/** A glob that fits a folder covers all that is in it. Brackets such as `(auth)` are part of a name. */
function matcher(glob: string): (path: string) => boolean {
  const plain = glob.replace(/[()|]/g, '\\$&')
  const fits = picomatch([plain, `${plain}/**`], { dot: true, nonegate: true, noextglob: true })
  // picomatch's wildcards stop at a line break, which a file name may hold.
  return (path) => fits(path.replace(/[\n\r\u2028\u2029]/g, ' '))
}
