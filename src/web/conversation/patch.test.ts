import { expect, test } from 'vitest'
import { readPatch } from './patch.js'

test('lines are numbered where their hunk has a place', () => {
  expect(readPatch('@@ -9,2 +19,2 @@\n same\n--- old\n+@@ new\n@@\n+unplaced\n')).toEqual([
    { kind: 'same', text: 'same', number: 19 },
    { kind: 'removed', text: '-- old', number: 10 },
    { kind: 'added', text: '@@ new', number: 20 },
    { kind: 'gap', text: '' },
    { kind: 'added', text: 'unplaced' },
  ])
})
