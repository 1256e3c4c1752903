import { connectApi } from '../../client/connection.js'
import { printNote } from '../output.js'

export async function stop(session: string): Promise<void> {
  const { id } = await connectApi(process.env).stopSession({ session, cwd: process.cwd() })
  printNote(`Stopped ${id}.`)
}

export async function kill(session: string): Promise<void> {
  const { id } = await connectApi(process.env).killSession({ session, cwd: process.cwd() })
  printNote(`Killed ${id}.`)
}

export async function remove(session: string): Promise<void> {
  await connectApi(process.env).removeSession({ session, cwd: process.cwd() })
  printNote(`Deleted ${session}.`)
}
