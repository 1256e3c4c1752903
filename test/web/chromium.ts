import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { chromium } from 'playwright-core'

export function findProgram(...names: string[]) {
  const paths = (process.env.PATH ?? '').split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)))
  return paths.find((path) => existsSync(path))
}

export const CHROMIUM = process.env.CHROMIUM_PATH || findProgram('chromium', 'chromium-browser', 'google-chrome')
export const NO_CHROMIUM = 'No Chromium was found on PATH or in CHROMIUM_PATH'

export function launchChromium() {
  if (!CHROMIUM) throw new Error(`${NO_CHROMIUM}.`)
  const quiet = ['--disable-quic', '--disable-background-networking', '--disable-component-update', '--disable-sync']
  return chromium.launch({ executablePath: CHROMIUM, args: ['--disable-gpu', '--no-first-run', ...quiet] })
}
