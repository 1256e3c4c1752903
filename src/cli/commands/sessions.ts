import { connectApi } from '../../client/connection.js'
import { repositoryRoot } from '../../platform/project.js'
import { OneworksError } from '../../protocol/errors.js'
import { printNote } from '../output.js'

export async function stop(session: string): Promise<void> {
  const { id } = await connectApi(process.env).stopSession({ session, cwd: process.cwd() })
  printNote(`Stopped ${id}.`)
}

export async function kill(session: string): Promise<void> {
  const { id } = await connectApi(process.env).killSession({ session, cwd: process.cwd() })
  printNote(`Killed ${id}.`)
}

export async function remove(session: string, { force }: { force?: true }): Promise<void> {
  const api = connectApi(process.env)
  const { id, name, project } = await api.getSession({ session, cwd: process.cwd() })
  // Projects reuse names, so a clean-up script that runs twice would otherwise reach into the next project.
  if (name === session && project !== repositoryRoot(process.cwd())) {
    const hint = `To delete the one in ${project}, run \`oneworks rm ${id}\`.`
    throw new OneworksError('session_not_found', `This project has no session named "${name}".`, hint)
  }
  await api.removeSession({ session: id, force })
  printNote(`Deleted ${id}.`)
}
