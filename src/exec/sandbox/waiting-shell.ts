import type { Duplex } from 'node:stream'
import type { Launcher, Running } from './launcher.js'
import type { Program } from './program.js'

/** A process whose command line holds this word has not been given its command yet. */
export const WAITING = 'ONEWORKS_WAITING'
/** The first descriptor that is free for bubblewrap's other options. */
export const FIRST_EXTRA = 5
const SCRIPT = `IFS= read -r ${WAITING} <&4 || exit; exec 4<&-; NEWLINE='\n'; eval "$${WAITING}"`

export type WaitingShell = Running & { run(program: Program): void }

/**
 * Starts bubblewrap with a shell that waits to be replaced by a command. So the sandbox can be built ahead of time, and
 * the command stays off bubblewrap's own command line, where its `pkill -f` would match.
 */
export async function startWaitingShell(
  launcher: Launcher,
  bubblewrap: string[],
  args: string[],
  env: Record<string, string>,
  extra: ('pipe' | Uint8Array)[] = [],
): Promise<WaitingShell> {
  const argv = [...bubblewrap, '--args', '3', '/bin/sh', '-c', SCRIPT]
  const { child, outputs } = await launcher.start({ argv, cwd: '/', env }, [
    Buffer.from(`${args.join('\0')}\0`),
    'pipe',
    ...extra,
  ])
  const input = (child.stdio?.[4] as Duplex | undefined)?.resume()
  return {
    child,
    outputs,
    run(program) {
      const names = [...new Set([...Object.keys(env), ...Object.keys(program.env)])]
      const settings = names
        .filter((name) => /^[A-Za-z_]\w*$/.test(name) && env[name] !== program.env[name])
        .map((name) => (name in program.env ? `export ${name}=${quoted(program.env[name] ?? '')}` : `unset ${name}`))
      const steps = [
        `cd ${quoted(program.cwd)}`,
        'unset OLDPWD',
        ...settings,
        `exec ${program.argv.map(quoted).join(' ')}`,
      ]
      input?.end(`${steps.join(' && ')}\n`, () => input.destroy())
    },
  }
}

/** One word of a shell, on one line. */
function quoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''").replaceAll('\n', `'"$NEWLINE"'`)}'`
}
