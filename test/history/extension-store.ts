import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from './cline-store.js'

export const storageOf = (home: string, editor = 'Code') =>
  join(home, '.config', editor, 'User', 'globalStorage', 'saoudrizwan.claude-dev')

const blocks = (content: unknown[]) => content.map((block) => (typeof block === 'string' ? text(block) : block))
export const details = (cwd?: string) =>
  `<environment_details>\n# Open Tabs\n${cwd ? `\n# Current Working Directory (${cwd}) Files\nREADME.md\n` : ''}</environment_details>`
export const request = (...content: unknown[]) => ({ role: 'user', content: blocks([...content, details()]) })
export const reply = (...content: unknown[]) => ({ role: 'assistant', content: blocks(content) })
export const opening = (task: string, cwd: string) => ({
  role: 'user',
  content: blocks([`<task>\n${task}\n</task>`, '\n# task_progress RECOMMENDED\n\nKeep a list.', details(cwd)]),
})
export const completion = (result: string) =>
  reply(`<attempt_completion>\n<result>\n${result}\n</result>\n</attempt_completion>`)

/** Writes a task as the extension does, and returns its file. */
export function writeTask(storage: string, id: string, conversation: unknown) {
  const file = join(storage, 'tasks', id, 'api_conversation_history.json')
  mkdirSync(join(file, '..'), { recursive: true })
  writeFileSync(file, JSON.stringify(conversation))
  return file
}

export function writeTaskIndex(storage: string, entries: unknown) {
  mkdirSync(join(storage, 'state'), { recursive: true })
  writeFileSync(join(storage, 'state', 'taskHistory.json'), JSON.stringify(entries))
}

/** Calls as XML and as native blocks, and a person's words in each place where the extension puts them. */
export const longTask = (cwd: string) => [
  opening('Fix the 购物车 total', cwd),
  reply(
    '<thinking>Read first.</thinking>\nI will use <read_file> now.\n<read_file>\n<path>cart.xml</path>\n</read_file>',
  ),
  request("[read_file for 'cart.xml'] Result:", '<feedback>only a file</feedback>'),
  reply(
    '<replace_in_file>\n<path>cart.ts</path>\n<diff>\n------- SEARCH\na - b\n=======\na + b\n+++++++ REPLACE\n</diff>\n</replace_in_file>',
  ),
  request(
    'The user provided the following feedback:\n<feedback>\nLeave that file alone\n</feedback>',
    "[replace_in_file for 'cart.ts'] Result:\nThe user denied this operation.",
  ),
  reply(
    { type: 'tool_use', id: 'same', name: 'execute_command', input: { command: 'npm test' } },
    { type: 'tool_use', id: 'same', name: 'list_files', input: { path: '.' } },
  ),
  request(
    {
      type: 'tool_result',
      tool_use_id: 'same',
      content:
        "[execute_command for 'npm test'] Result:\nThe tool execution failed with the following error:\n<error>\nno npm\n</error>",
    },
    { type: 'tool_result', tool_use_id: 'same', content: [text('cart.ts')] },
  ),
  reply({ type: 'tool_use', id: 'done', name: 'attempt_completion', input: { result: 'Nothing was changed.' } }),
  request({
    type: 'tool_result',
    tool_use_id: 'done',
    content: blocks([
      '[attempt_completion] Result:',
      'The user has provided feedback on the results. Consider their input.',
      '<feedback>\nNow see notes.md\n</feedback>\n\n<file_content path="notes.md">\nzebra </feedback>\n</file_content>',
    ]),
  }),
  reply(
    '<ask_followup_question>\n<question>Which one?</question>\n<options>["A", "B"]</options>\n</ask_followup_question>',
  ),
  request("[ask_followup_question for 'Which one?'] Result:\n<answer>\nB\n</answer>"),
  completion('Done with B.'),
]
