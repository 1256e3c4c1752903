import { writeSync } from 'node:fs'
import { openHost } from '../host/host.js'
import { attempt } from '../platform/attempt.js'
import { makePrivateFolder } from '../platform/files.js'
import { layoutOf } from '../platform/paths.js'
import { toProblem } from '../protocol/errors.js'
import { Server } from './server.js'

async function main(home: string, ephemeral: boolean): Promise<void> {
  const host = await openHost({ home })
  attempt(() => makePrivateFolder(layoutOf(home).compiled))
  const server = new Server(host, home, ephemeral)
  await server.listen()
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => void server.stop())
  // One session's fault must not take the others with it.
  process.on('uncaughtException', host.report).on('unhandledRejection', host.report)
}

function tellStarter(outcome: unknown): void {
  try {
    writeSync(1, `${JSON.stringify(outcome)}\n`)
  } catch {
    // The command that started us has gone.
  }
}

main(process.argv[2] ?? '', process.argv[3] === '--ephemeral').then(
  () => tellStarter(null),
  (error) => {
    tellStarter(toProblem(error))
    process.exit(1)
  },
)
