import { expect, test } from 'vitest'
import { listRows } from './rows.js'

const session = (id: string, project: string, day: number, fields = {}) => ({
  id,
  project,
  updatedAt: `2026-01-0${day}`,
  status: 'dormant',
  parentId: null,
  ...fields,
})

test('waiting sessions lead, children follow their parents, and no odd link hides a session', () => {
  const sessions = [
    session('parent', '/a', 3),
    session('child', '/a', 5, { parentId: 'parent' }),
    session('orphan', '/a', 4, { parentId: 'gone' }),
    session('loop', '/a', 2, { parentId: 'loop' }),
    session('folded', '/b', 6),
    session('asking', '/b', 1, { status: 'waiting' }),
    session('helper', '/elsewhere', 7, { parentId: 'asking' }),
  ]
  const rows = listRows(sessions, new Set(['/b'])).map((row) => '>'.repeat(row.depth ?? 0) + row.key)
  expect(rows).toEqual(['waiting', 'asking', '>helper', '/b', '/a', 'orphan', 'parent', '>child', 'loop'])
})
