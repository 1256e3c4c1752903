import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Duplex, Readable } from 'node:stream'
import { attempt } from '../../platform/attempt.js'
import { makePrivateFolder } from '../../platform/files.js'
import { readLines } from '../../platform/lines.js'
import { OneworksError } from '../../protocol/errors.js'
import { readText } from './disk.js'
import { WAITING } from './waiting-shell.js'

export type Tools = { bwrap: string; nsenter: string }

const CAP_SYS_ADMIN = 21n
const ANSWER_MS = 30_000
/**
 * Process 1 of the session. It reaps orphans, serves one request a line, and starts its server again if a command kills
 * that. When our end of the pipe closes it exits, and the kernel ends every confined process with it.
 */
const HOLDER = `
exec 3<&0
serve() {
  while read -r id verb name; do
    case $verb in
      mount) (cd "$name" && mount -n -t overlay -o lowerdir=lower,upperdir=upper,workdir=work,userxattr,volatile overlay view && chmod -R u+rwx work) ;;
      refresh) mount -n --options-mode ignore -o remount "$name/view" ;;
      unmount) umount -n -l "$name/view" ;;
      remove) rm -rf "$name" ;;
    esac >/dev/null 2>&1
    echo "$id $?"
  done <&3
  exit 0
}
until serve & wait $!; do :; done`

/** The process, network and IPC namespaces that a session's confined commands share. */
export class Namespaces {
  #requests = 0
  #pid = 0
  readonly #privileged = isPrivileged()
  readonly #answers = new Map<string, (succeeded: boolean) => void>()
  readonly #holder: ChildProcessWithoutNullStreams
  readonly #ended: Promise<unknown>
  /** In memory, and seen only inside; `reach` leads to it from here. */
  readonly memory: string

  constructor(
    readonly tools: Tools,
    readonly folder: string,
    env: Record<string, string>,
  ) {
    this.memory = makePrivateFolder(join(folder, 'memory'))
    const args = [
      ...(this.#privileged ? [] : ['--unshare-user', '--uid', '0', '--gid', '0']),
      ...['--cap-add', 'ALL', '--unshare-pid', '--as-pid-1', '--unshare-net', '--unshare-ipc', '--info-fd', '3'],
      ...['--dev-bind', '/', '/', '--proc', '/proc', '--tmpfs', this.memory, '--chdir', folder],
      // In the environment, the script stays out of what `ps` prints and `pkill -f` matches.
      ...['--setenv', 'HOLDER', HOLDER, '/bin/sh', '-c', 'eval "$HOLDER"'],
    ]
    const PATH = `/usr/bin:/bin:${dirname(tools.nsenter)}`
    this.#holder = spawn(tools.bwrap, args, {
      cwd: '/',
      env: { ...env, PATH },
      detached: true,
      stdio: Array(4).fill('pipe'),
    }) as ChildProcessWithoutNullStreams
    this.#holder.stdin.on('error', () => {})
    readLines(this.#holder.stdout, 1000, (line) => {
      const [id = '', status] = line.split(' ')
      this.#answers.get(id)?.(status === '0')
    })
    this.#ended = once(this.#holder, 'exit')
      .catch(() => {})
      .then(() => {
        this.#pid = 0
        for (const answer of this.#answers.values()) answer(false)
      })
  }

  async start(): Promise<void> {
    const complaint = textOf(this.#holder.stderr)
    const [pid, answered] = await Promise.all([childPid(this.#holder.stdio[3] as Readable), this.ask('ping', '')])
    this.#pid = answered ? pid : 0
    if (!this.#pid) {
      await this.close()
      const reason = (await complaint).trim() || 'it gave no reason'
      throw new OneworksError('sandbox_failed', `The sandbox did not start (${reason}).`, 'Run `oneworks doctor`.')
    }
  }

  get alive(): boolean {
    return this.#pid !== 0
  }

  /** Has the holder act on a folder, named relative to ours and without spaces. */
  ask(verb: 'ping' | 'mount' | 'refresh' | 'unmount' | 'remove', name: string): Promise<boolean> {
    const id = String(++this.#requests)
    if (!this.#holder.stdin.writable) return Promise.resolve(false)
    return new Promise((resolve) => {
      const answer = (succeeded: boolean): void => {
        clearTimeout(timer)
        this.#answers.delete(id)
        resolve(succeeded)
      }
      const timer = setTimeout(answer, ANSWER_MS, false)
      this.#answers.set(id, answer)
      this.#holder.stdin.write(`${id} ${verb} ${name}\n`)
    })
  }

  /** The start of a command line that runs a program inside: in all of the namespaces, or on the network alone. */
  enter(which: 'all' | 'network'): string[] {
    const user = this.#privileged ? [] : ['--user', '--preserve-credentials']
    const others = which === 'all' ? ['--mount', '--pid', '--ipc'] : []
    return [this.tools.nsenter, '--target', String(this.#pid), ...user, '--net', ...others, '--']
  }

  /**
   * How a command gives up the holder's powers. Each has a user namespace of its own, so that `/proc` leads it into no
   * other process's files. Root keeps its power over other users' files: it inherits `pipes` from `descriptor` on, and
   * waits there until `release` has mapped those users.
   */
  identity(descriptor: number): { args: string[]; pipes: 'pipe'[]; release(child: ChildProcess): Promise<void> } {
    const dropped = ['--unshare-user', '--cap-drop', 'ALL']
    if (!this.#privileged) {
      const ids = ['--uid', String(process.getuid?.()), '--gid', String(process.getgid?.())]
      return { args: [...dropped, ...ids], pipes: [], release: async () => {} }
    }
    const kept = ['DAC_OVERRIDE', 'FOWNER', 'CHOWN'].flatMap((name) => ['--cap-add', `CAP_${name}`])
    return {
      args: [...dropped, ...kept, '--info-fd', String(descriptor), '--userns-block-fd', String(descriptor + 1)],
      pipes: ['pipe', 'pipe'],
      release: async (child) => {
        const [info, gate] = (child.stdio?.slice(descriptor) ?? []) as Duplex[]
        const pid = info && (await childPid(info))
        // If this fails, so does bubblewrap, which says why.
        for (const map of pid ? ['uid_map', 'gid_map'] : []) {
          const everyone = readText(`/proc/self/${map}`).replace(/^ *(\d+) +\d+/gm, '$1 $1')
          attempt(() => writeFileSync(this.reach(`/proc/${pid}/${map}`), everyone))
        }
        gate?.on('error', () => {}).end('\n', () => gate.destroy())
      },
    }
  }

  /** A path of the holder's, as this process can open it. */
  reach(path: string): string {
    return `/proc/${this.#pid}/root${path}`
  }

  /** A file of `/proc/net`, for the session's network. */
  network(name: string): string {
    return `/proc/${this.#pid}/net/${name}`
  }

  /** The processes that commands have running, by their number inside. */
  processes(): string[] {
    const proc = this.reach('/proc')
    const pids = (attempt(() => readdirSync(proc)) ?? []).filter((name) => /^\d+$/.test(name))
    // What the holder itself runs has its mounts.
    const mountsOf = (pid: string): string | undefined => attempt(() => readlinkSync(`${proc}/${pid}/ns/mnt`))
    const own = [mountsOf('1'), undefined]
    return pids.filter((pid) => !own.includes(mountsOf(pid)) && !readText(`${proc}/${pid}/cmdline`).includes(WAITING))
  }

  async close(): Promise<void> {
    if (this.#pid) attempt(() => process.kill(this.#pid, 'SIGKILL'))
    this.#holder.stdin.destroy()
    await this.#ended
  }
}

function isPrivileged(): boolean {
  const effective = /^CapEff:\s*(\w+)/m.exec(readText('/proc/self/status'))?.[1] ?? '0'
  return process.getuid?.() === 0 && ((BigInt(`0x${effective}`) >> CAP_SYS_ADMIN) & 1n) === 1n
}

/** From bubblewrap's `--info-fd`, which stays open while it waits. 0 if it ends first. */
function childPid(info: Readable): Promise<number> {
  return new Promise((resolve) => {
    let text = ''
    info
      .on('error', () => {})
      .on('close', () => resolve(0))
      .on('data', (chunk) => {
        text += chunk
        const pid = /"child-pid": *(\d+)/.exec(text)?.[1]
        if (pid) resolve(Number(pid))
      })
  })
}

async function textOf(stream: Readable): Promise<string> {
  return (await stream.toArray().catch(() => [])).join('')
}
