import { join } from 'node:path'
import { expect, test } from 'vitest'
import { scratchFolder } from '../../../test/support/scratch-folder.js'
import { describeCall } from './call.js'
import { describeResult } from './result.js'

test.each([
  ['run_commands', 'ls', ['ls']],
  ['run_commands', { cmd: 'ls' }, ['ls']],
  ['run_commands', { commands: 'ls' }, ['ls']],
  ['run_commands', { commands: ['a'], command: 'b' }, ['a']],
  ['run_commands', { commands: 5, command: 'b' }, ['b']],
  ['run_commands', { command: 'a; b', args: 'wrong' }, ['a; b']],
  ['run_commands', { commands: [{ command: 'a; b' }, { command: 'a; b', args: ['$x'] }] }, ['a; b', "'a; b' '$x'"]],
  ['run_commands', ['cat <<EOF', 'rm x', 'EOF', 'ls'], ['cat <<EOF\nrm x\nEOF', 'ls']],
  ['run_commands', { commands: ['cat <<EOF', { command: 'rm x' }, 'EOF'] }, ['cat <<EOF', 'rm x', 'EOF']],
  ['run_commands', { script: 'ls' }, []],
  ['read_files', { files: [{ file_path: 'a' }, { start_line: 2 }, 'b'] }, ['a', 'b']],
  ['read_files', { files: [{ path: 'a', start_line: 0 }], paths: 'b' }, ['a', 'b']],
  ['search_codebase', { queries: 'a' }, ['a']],
  ['fetch_web_content', { requests: [{ url: 'http://a.test', prompt: 'what' }] }, ['http://a.test']],
  ['editor', { path: 'a' }, []],
  ['apply_patch', '*** Update File: a \r\n*** Move to: b\r\n@@\r\n-x\r\n+y\r\n*** Delete File: c', ['a', 'b', 'c']],
])('%s with %j acts on %j', (name, input, subjects) => {
  expect(describeCall('1', name, input).subjects).toEqual(subjects)
})

test('every way to start a sub-agent is of one kind', () => {
  const names = ['spawn_agent', 'ux_verifier', 'subagent_reviewer', 'team_run_task', 'team__lookup']
  expect(names.map((name) => describeCall('1', name, {}).kind)).toEqual(['think', 'think', 'think', 'think', 'other'])
})

test('a read also names the look-alike file that Cline would open', () => {
  const cwd = scratchFolder({ 'a\u00a0b': '' })
  expect(describeCall('1', 'read_files', 'a b', cwd).subjects).toEqual(['a b', join(cwd, 'a\u00a0b')])
})

test('an edit is described from its input alone, so that judging it opens no file', () => {
  const edit = { path: 'f', old_text: 'a', new_text: 'b' }
  expect(describeCall('1', 'editor', edit, scratchFolder({ f: 'secret\na' })).diffs).toEqual([
    { path: 'f', patch: '@@\n-a\n+b' },
  ])
})

const image = { mediaType: 'image/png', data: 'AAAA' }
test.each([
  [[{ query: 'ls', result: 'a\n', success: true }], { status: 'completed', output: 'a\n' }],
  [
    [
      { query: 'a', result: 'x', success: true },
      { query: 'b', result: 'y', error: 'Exit 1', success: false },
    ],
    { status: 'failed', output: '── a\nx\n── b\ny\nExit 1' },
  ],
  ['{"query":"edit:f","result":"","error":"No match","success":false}', { status: 'failed', output: 'No match' }],
  [
    { content: [{ type: 'text', text: 'Boom' }], isError: true },
    { status: 'failed', output: 'Boom' },
  ],
  [
    [{ query: 'f', result: [{ type: 'image', ...image }], success: true }],
    { status: 'completed', output: '', images: [image] },
  ],
  ['[image]', { status: 'completed', output: '[Image unavailable]' }],
  [
    [{ type: 'image', mediaType: 'image/svg+xml', data: 'AAAA' }],
    { status: 'completed', output: '[Image unavailable]' },
  ],
])('the result %j is read truly', (raw, result) => {
  expect(describeResult(raw, false)).toEqual(result)
})
