import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { afterAll, beforeAll } from 'vitest'
import { binaryAt } from '../../src/cline/binary/binary.js'
import { Rig } from '../../src/cline/contract/rig.js'
import type { ModelReply } from '../../src/scripted-model/script.js'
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

export function writeIn(folder: string, name: string, contents: string | Buffer) {
  const path = join(folder, name)
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, contents)
  return path
}

/** A turn in which the model asks for these replies and every tool is approved. */
export const approved = (...replies: ModelReply[]) => ({ replies, approve: () => true })
