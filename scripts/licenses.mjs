import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

/** The licences of the packages that these modules come from. A bundle must carry them. */
export function licensesOf(modulePaths) {
  const folders = modulePaths.flatMap((path) => /^[^\0]*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(path) ?? [])
  const sections = [...new Set(folders)].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file))
    return [
      `## ${name} ${version} (${license})`,
      ...files.map((file) => readFileSync(join(folder, file), 'utf8').trim()),
    ]
  })
  return `${['# Bundled libraries', "The page's are in web/licenses.md.", ...sections.flat()].join('\n\n')}\n`
}
