import { readdir, readFile, readlink } from 'node:fs/promises'

/** A socket that takes connections made to the loopback. `host` is the address to connect to. */
export type Listener = { host: '127.0.0.1' | '::1'; port: number; inode: string }

const ADDRESSES: Record<string, Listener['host'][]> = {
  '00000000': ['127.0.0.1'],
  '0100007F': ['127.0.0.1'],
  '00000000000000000000000000000000': ['127.0.0.1', '::1'],
  '00000000000000000000000001000000': ['::1'],
  '0000000000000000FFFF00000100007F': ['127.0.0.1'],
}

const read = (path: string): Promise<string> => readFile(path, 'latin1').catch(() => '')

/** `table` gives the path of a file of that network's `/proc/net`. */
export async function listenersOf(table: (name: string) => string): Promise<Listener[]> {
  const text = (await Promise.all([read(table('tcp')), read(table('tcp6'))])).join('\n')
  return [...text.matchAll(/^ *\d+: (\w+):(\w+) \S+ 0A(?: +\S+){5} +(\d+)/gm)].flatMap(
    ([, address = '', port = '', inode = '']) =>
      (ADDRESSES[address] ?? []).map((host) => ({ host, port: Number.parseInt(port, 16), inode })),
  )
}

/** The inodes of the sockets that are held by processes with this `NAME=value` in their environment. */
export async function socketsOfMarked(mark: string): Promise<Set<string>> {
  const inodes = new Set<string>()
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name))
  const inspect = async (pid: string): Promise<void> => {
    if (!(await read(`/proc/${pid}/environ`)).includes(mark)) return
    for (const descriptor of await readdir(`/proc/${pid}/fd`).catch(() => [])) {
      const inode = /^socket:\[(\d+)/.exec(await readlink(`/proc/${pid}/fd/${descriptor}`).catch(() => ''))?.[1]
      if (inode) inodes.add(inode)
    }
  }
  for (let start = 0; start < pids.length; start += 32) await Promise.all(pids.slice(start, start + 32).map(inspect))
  return inodes
}
