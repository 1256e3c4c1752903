import { readSaved } from '../exec/output.js'
import { outputFolderOf } from '../exec/shell.js'
import type { HostApi } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import type { Job } from '../protocol/values.js'
import { sessionFolders } from '../sessions/belongings.js'
import { type Context, resolveSession } from './context.js'

const READ_BYTES = 256 * 1024

export function jobOperations(context: Context): Pick<HostApi, 'listJobs' | 'readJob' | 'killJob'> {
  const jobsOf = (id: string): Job[] => context.store.log.jobs(id).map(({ job }) => job)
  const find = (sessionId: string, jobId: string): Job => {
    const job = jobsOf(sessionId).find(({ id }) => id === jobId)
    if (job) return job
    throw new OneworksError(
      'job_not_found',
      `This session has no job "${jobId}".`,
      'See its jobs with `oneworks jobs`.',
    )
  }
  return {
    listJobs: async (input) => jobsOf(resolveSession(context, input).id),
    readJob: async (input) => {
      const { id } = resolveSession(context, input)
      const job = find(id, input.jobId)
      const { text, next } = readSaved(
        outputFolderOf(sessionFolders(context.layout, id).output, job.id),
        READ_BYTES,
        input.from,
      )
      return { job, text, next }
    },
    killJob: async (input) => {
      const { id } = resolveSession(context, input)
      const shell = context.sessions.find(id)?.resources?.shell
      const command = shell?.job(input.jobId)?.command
      if (command) await shell?.kill(command)
      return find(id, input.jobId)
    },
  }
}
