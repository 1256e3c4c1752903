import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

/** Every regular file below a folder. Links, such as the one to the cached binaries, are not followed. */
export function filesUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name)
    return entry.isDirectory() ? filesUnder(path) : entry.isFile() ? [path] : []
  })
}

export function filesContaining(folder: string, text: string) {
  return filesUnder(folder).filter((path) => readFileSync(path).includes(text))
}

/** A zombie is dead; in a container, nothing may ever collect it. */
export function isAlive(pid: number) {
  try {
    return !execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' })
      .trim()
      .startsWith('Z')
  } catch {
    return false
  }
}

export async function eventsOf(box, session: string, type?: string) {
  const { events } = await box.api.readEvents({ session })
  return events.filter((event) => event.type === (type ?? event.type))
}

export const statusOf = async (box, session: string) => (await box.api.getSession({ session })).status

/** Starts a turn that no client owns, and returns the session's id. */
export async function inBackground(box, ...args: string[]) {
  const { stdout, stderr } = await box.run(['-p', '--background', ...args])
  if (!stdout) throw new Error(stderr)
  return stdout.trim()
}

/** Runs a turn with `--output-format json`, and returns the result with the exit code. */
export async function turn(box, args: string[], options?) {
  const { code, stdout, stderr } = await box.run(['-p', '--output-format', 'json', ...args], options)
  return { ...JSON.parse(stdout), code, stderr }
}
