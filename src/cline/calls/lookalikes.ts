import { existsSync, readdirSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'

/** For a missing file, Cline reads one whose name differs only in its spaces, apostrophes or Unicode form. */
export function lookalikesOf(path: string, cwd: string): string[] {
  const file = resolve(cwd, path)
  if (existsSync(file)) return []
  const respelt = [file, file.normalize('NFD')].flatMap((form) => [form, form.replaceAll("'", '’')])
  const plain = (name: string): string => name.normalize('NFC').replace(/\s/g, ' ')
  const siblings = namesIn(dirname(file)).filter((name) => plain(name) === plain(basename(file)))
  return [...new Set([...respelt, ...siblings.map((name) => join(dirname(file), name))])].filter(existsSync)
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder)
  } catch {
    return []
  }
}
