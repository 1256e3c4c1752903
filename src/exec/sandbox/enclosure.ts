import { existsSync } from 'node:fs'
import { Bubblewrap } from './bubblewrap.js'
import { readText } from './disk.js'
import type { Launcher } from './launcher.js'
import type { Enclosure, SandboxOptions } from './program.js'
import { findProgram } from './search-path.js'
import { SANDBOX_EXEC, Seatbelt } from './seatbelt.js'

export type Missing = { detail: string; remedy: string }
/** This system's sandbox: the programs that it relies on, and how to make one for a session. */
export type System = {
  name: string
  programs: string[]
  enclose(options: SandboxOptions, launcher: Launcher): Enclosure
}

const INSTALLERS: [system: RegExp, command: string][] = [
  [/fedora|rhel|centos/, 'dnf install'],
  [/arch/, 'pacman -S'],
  [/suse/, 'zypper install'],
  [/alpine/, 'apk add'],
]

export function findSystem(path: string | undefined, userHome: string): System | Missing {
  if (process.platform === 'darwin' && existsSync(SANDBOX_EXEC)) {
    return { name: 'Seatbelt', programs: [SANDBOX_EXEC], enclose: (...parts) => new Seatbelt(...parts) }
  }
  if (process.platform !== 'linux') {
    return { detail: 'There is no sandbox for this system.', remedy: 'Run oneworks on Linux, in WSL 2 or on macOS.' }
  }
  const [bwrap, nsenter] = ['bwrap', 'nsenter'].map((name) => findProgram(name, path, userHome))
  if (bwrap && nsenter) {
    const enclose: System['enclose'] = (...parts) => new Bubblewrap({ bwrap, nsenter }, ...parts)
    return { name: 'bubblewrap', programs: [bwrap, nsenter], enclose }
  }
  const name = bwrap ? 'util-linux' : 'bubblewrap'
  const family =
    readText('/etc/os-release')
      .match(/^ID(_LIKE)?=.*/gm)
      ?.join() ?? ''
  const installer = INSTALLERS.find(([system]) => system.test(family))?.[1] ?? 'apt-get install'
  return { detail: `${name} is not installed.`, remedy: `sudo ${installer} ${name}` }
}
