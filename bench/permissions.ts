// How often a day's work needs a person.
import { DAYS, type Day, live, prepare } from '../test/permissions/days.js'
import { obeying } from '../test/permissions/turns.js'
import { withBox } from './box.js'
import type { Bench } from './harness.js'

export default async function (bench: Bench): Promise<void> {
  for (const [project, day] of Object.entries(DAYS)) {
    for (const [mode, steps, what] of [
      ['default', day.looking, 'looking around'],
      ['auto', [...day.looking, ...day.working], 'a day'],
    ] as const) {
      const count = (enabled: boolean) => approvalsFor(day, mode, steps, enabled)
      bench.record({
        name: `${project} project, ${what} in ${mode} (${steps.length} calls)`,
        unit: 'approvals',
        value: await count(true),
        baseline: { name: 'sandbox off', value: await count(false) },
        target: { atMost: 0 },
      })
    }
  }
}

async function approvalsFor(day: Day, mode: 'default' | 'auto', steps: Day['looking'], enabled: boolean) {
  let count = 0
  await withBox({ script: obeying, config: { sandbox: { enabled } } }, async (box) => {
    prepare(box, day)
    const { asked, failed, completed } = await live(box, mode, steps)
    if (completed !== steps.length) throw new Error(`Only ${completed} of ${steps.length} calls ran: ${failed}`)
    count = asked.length
  })
  return count
}
