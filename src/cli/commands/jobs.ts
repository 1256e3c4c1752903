import { connectApi } from '../../client/connection.js'
import { harmless } from '../../platform/terminal-text.js'
import type { Api, Input } from '../../protocol/api.js'
import { withoutColours } from '../../protocol/view/coloured-text.js'
import { describeJob } from '../../protocol/wording.js'
import type { JsonFlag } from '../flags.js'
import { printJson, printNote, printTable } from '../output.js'

export async function jobs(session: string, flags: JsonFlag & { logs?: string; kill?: string }): Promise<void> {
  const api = connectApi(process.env)
  const target = { session, cwd: process.cwd() }
  if (flags.logs) {
    const job = { ...target, jobId: flags.logs }
    return flags.json ? printJson(await api.readJob(job)) : printOutput(api, job)
  }
  if (flags.kill) {
    const job = await api.killJob({ ...target, jobId: flags.kill })
    return flags.json ? printJson(job) : printNote(`Job ${job.id}: ${describeJob(job)}.`)
  }
  const found = await api.listJobs(target)
  if (flags.json) printJson(found)
  else if (found.length === 0) printNote('This session has no jobs.')
  else printTable([['ID', 'STATUS', 'COMMAND'], ...found.map((job) => [job.id, describeJob(job), job.command])])
}

/** Up to where the output ended when it was asked for: a busy job would never let the reader catch up. */
async function printOutput(api: Api, job: Input<'readJob'>): Promise<void> {
  const { next: end } = await api.readJob(job)
  for (let from = 0; from < end; ) {
    const { text, next } = await api.readJob({ ...job, from })
    process.stdout.write(harmless(withoutColours(text)))
    from = next > from ? next : end
  }
}
