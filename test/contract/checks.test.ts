import { beforeAll, expect, test } from 'vitest'
import { CHECKS } from '../../src/cline/contract/checks.js'
import { runChecks } from '../../src/cline/contract/verification.js'
import { CLINE_VERSION } from '../support/cline-cache.js'
import { binaryUnderTest } from './rig.js'

let verification: Awaited<ReturnType<typeof runChecks>>
beforeAll(async () => {
  verification = await runChecks(binaryUnderTest(), { env: process.env })
})

test(`the binary reports version ${CLINE_VERSION}`, () => {
  expect(verification.version).toBe(CLINE_VERSION)
})

test.each(Object.keys(CHECKS))('it passes the %s check', (name) => {
  const outcome = verification.checks.find((check) => check.name === name)
  expect(outcome.status, outcome.detail).toBe('ok')
})
