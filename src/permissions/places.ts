import { basename, isAbsolute, join, resolve, sep } from 'node:path'
import { below, linkFollower, within } from './disk.js'
import { escaped, folded, globOf, matcher } from './globs.js'
import type { Place, PolicyContext } from './vocabulary.js'

const DEPENDENCIES = /(^|\/)(node_modules|\.?venv|site-packages|\.tox|vendor|target|\.next|\.cache|__pycache__)(\/|$)/

export type Places = ReturnType<typeof placesOf>

/** Answers questions about paths, for one decision. Every path that it gives is real. */
export function placesOf(context: PolicyContext) {
  const follow = linkFollower()
  const real = (path: string): string => follow(path) ?? path
  const [cwd, project, home] = [real(context.cwd), real(context.project), real(context.userHome)]
  const oneworksHome = real(context.oneworksHome)
  // A home folder kept in git is a project, but not one to be read at will from any folder below it.
  const workspace = below(project, home) === undefined ? project : cwd
  const folders = [...new Set([workspace, ...(within([workspace], cwd) ? [] : [cwd]), ...context.addDirs.map(real)])]
  const skills = [join(oneworksHome, 'skills'), ...(context.skillFolders ?? [])].map(real)
  const local = (path: string): string => below(project, path) ?? path.replaceAll(sep, '/').replace(/^\//, '')

  /** The folders that a glob starts from. `wide`: every reading of it, for a rule that refuses. */
  const rootsOf = (glob: string, wide: boolean): string[] => {
    const { base } = globOf(glob)
    const outside = base.startsWith('~/') || isAbsolute(base)
    const root = resolve(
      project,
      base.replace(/^~(?=\/)/, () => context.userHome),
    )
    if (!wide) return [outside ? real(root) : root]
    return [
      ...new Set(
        [root, ...(isAbsolute(base) ? [resolve(project, `./${base}`)] : [])].flatMap((path) => [path, real(path)]),
      ),
    ]
  }

  const testOf = (glob: string, wide: boolean): ((path: string) => boolean) => {
    const fold = wide ? folded : (text: string): string => text
    const { rest, anyDepth } = globOf(glob)
    const roots = rootsOf(glob, wide).map(fold)
    const [fitsRest, fitsAnywhere] = [rest, anyDepth].map((pattern) => (pattern ? matcher(fold(pattern)) : undefined))
    return (path) => {
      const spelling = fold(path)
      const fitsBelow = (root: string): boolean => {
        const tail = below(root, spelling)
        return tail !== undefined && (fitsRest?.(tail) ?? true)
      }
      if (roots.some(fitsBelow)) return true
      return fitsAnywhere !== undefined && (wide || within([project], path)) && fitsAnywhere(fold(local(path)))
    }
  }
  const tests = new Map<string, (path: string) => boolean>()

  return {
    cwd,
    project,
    home,
    oneworksHome,
    /** The workspace first, then the other folders that count as part of it. */
    folders,
    skills,
    holdsHome: within(folders, home),
    real,
    rootsOf,
    /** The path from the project's root, or else from the file system's, with forward slashes. */
    local,
    /** A rule that allows must fit where the path leads; one that refuses may fit either spelling, in any case. */
    covers(glob: string, place: Place, wide: boolean): boolean {
      const key = `${wide}${glob}`
      const test = tests.get(key) ?? testOf(glob, wide)
      tests.set(key, test)
      return wide ? spellingsOf(place).some(test) : test(place.real)
    },
    /** `path` is absolute. Its `..` parts are followed after its links, as the kernel does. */
    at(path: string): Place | undefined {
      const target = follow(path)
      return target === undefined ? undefined : { written: resolve(path), real: target }
    },
    inWorkspace: (place: Place): boolean => within(folders, place.real),
    /** Whether it is part of an installed package or of a build. Their certificates and test keys are no secrets. */
    inDependency(path: string): boolean {
      const folder = folders.find((root) => within([root], path))
      return DEPENDENCIES.test((folder && below(folder, path)) ?? basename(path))
    },
    inSkills: (place: Place): boolean => within(skills, place.real),
    /** The glob that names this real path alone. */
    globFor(path: string): string {
      const tail = below(project, path)
      return escaped(tail === undefined ? path : `./${tail}`)
    },
  }
}

export function spellingsOf({ written, real }: Place): string[] {
  return written === real ? [real] : [written, real]
}

/** For a path that is known to be real. */
export function placeOf(path: string): Place {
  return { written: path, real: path }
}
