import { afterAll, beforeAll } from 'vitest'
import { binaryAt } from '../../src/cline/binary/binary.js'
import { Rig } from '../../src/cline/contract/rig.js'
import { clineBinary } from '../support/index.js'

export const binaryUnderTest = () => binaryAt(clineBinary(), 'managed')

/** One rig for a file, so that tests which need no special launch share a Cline process. */
export function useRig(take: (rig: Rig) => void) {
  let rig: Rig
  beforeAll(async () => {
    rig = await Rig.open(binaryUnderTest(), process.env)
    take(rig)
  })
  afterAll(() => rig.close())
}
