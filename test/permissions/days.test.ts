import { expect, test } from 'vitest'
import { sandbox } from '../support/index.js'
import { DAYS, live, prepare } from './days.js'
import { obeying } from './turns.js'

test.each(Object.entries(DAYS))(
  'a day in a %s project asks nothing in auto, nor to look around in default',
  { timeout: 180_000 },
  async (_, day) => {
    const box = await sandbox({ script: obeying })
    prepare(box, day)
    const steps = [...day.looking, ...day.working]
    expect(steps.length).toBeGreaterThan(50)
    expect(await live(box, 'default', day.looking)).toEqual({ asked: [], failed: [], completed: day.looking.length })
    expect(await live(box, 'auto', steps)).toEqual({ asked: [], failed: [], completed: steps.length })
  },
)
