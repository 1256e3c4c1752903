import { OneworksError } from '../../../protocol/errors.js'
import { describeJob } from '../../../protocol/wording.js'
import { renderOutput } from '../command-output.js'
import { Picker } from '../dialogs.js'
import { block, bold, dim, table } from '../text.js'
import { type Command, completeFrom } from './command.js'

export const JOBS: Command = {
  name: 'jobs',
  argumentHint: '[logs|kill] [id]',
  description: 'list the background commands, or read or end one',
  getArgumentCompletions: completeFrom([
    ['logs', "show the end of a job's output"],
    ['kill', 'end a job and all that it started'],
  ]),
  async run(argument, { api, controller, view }) {
    const [, verb, id] = /^(?:--)?(logs|kill)(?:\s+(\S+))?$/.exec(argument) ?? []
    if (argument && !verb)
      throw new OneworksError('usage', `/jobs does not take "${argument}".`, 'For example: /jobs logs 1')
    const session = controller.used && (await controller.open())
    const jobs = (session ? await api.listJobs({ session }) : []).filter(
      ({ status }) => id || verb !== 'kill' || status === 'running',
    )
    if (!session || !jobs.length) return `This session has no ${verb === 'kill' ? 'running ' : ''}jobs.`
    const { columns } = view
    if (!verb) {
      const rows = jobs.map((job): [string, string] => [`${job.id} ${describeJob(job)}`, job.command.slice(0, 300)])
      return [...table(rows, columns), ...block('/jobs logs reads one, and /jobs kill ends one.', columns, dim)]
    }
    const options = jobs.toReversed().map((job) => ({ value: job.id, label: job.command, detail: describeJob(job) }))
    const jobId = id ?? (await view.ask(new Picker(`${verb === 'kill' ? 'End' : 'Read'} which job?`, options)))
    if (!jobId) return undefined
    if (verb === 'kill') return `Job ${jobId}: ${describeJob(await api.killJob({ session, jobId }))}.`
    const { job, text } = await api.readJob({ session, jobId })
    const heading = block(`Job ${job.id}, ${describeJob(job)}: ${job.command}`, columns, bold)
    return [...heading, ...renderOutput(text.trim() ? text : 'It has printed nothing.', columns)]
  },
}
