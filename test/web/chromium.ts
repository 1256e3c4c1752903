import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { chromium } from 'playwright-core'

export function findProgram(...names: string[]) {
  const paths = (process.env.PATH ?? '').split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)))
  return paths.find((path) => existsSync(path))
}

export const CHROMIUM = process.env.CHROMIUM_PATH || findProgram('chromium', 'chromium-browser', 'google-chrome')
export const NO_CHROMIUM = 'No Chromium was found on PATH or in CHROMIUM_PATH'

/**
 * The address bar's pop-ups are web pages, which cost each window most of a second. This list replaces Playwright's, so
 * it repeats those of its features that call other hosts or change how a page loads.
 */
const UNWANTED = [
  ...['WebUIOmniboxPopup', 'WebUIOmniboxAimPopup', 'AimEnabled', 'LensOverlay', 'MediaRouter', 'OptimizationHints'],
  ...['NetworkTimeServiceQuerying', 'PreconnectToSearch', 'HttpsUpgrades', 'HttpsFirstBalancedModeAutoEnable'],
  ...['PaintHolding', 'ThirdPartyStoragePartitioning', 'AvoidUnnecessaryBeforeUnloadCheckSync'],
  ...['DestroyProfileOnBrowserClose', 'AvoidCorsURLLoaderRestartOnRedirect'],
]

export function launchChromium() {
  if (!CHROMIUM) throw new Error(`${NO_CHROMIUM}.`)
  const quiet = ['--disable-quic', '--disable-background-networking', '--disable-component-update', '--disable-sync']
  const args = ['--disable-gpu', '--no-first-run', `--disable-features=${UNWANTED}`, ...quiet]
  return chromium.launch({ executablePath: CHROMIUM, args })
}
