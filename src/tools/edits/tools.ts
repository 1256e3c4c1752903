export type EditToolName = 'editor' | 'apply_patch'

// The schemas use no unions, nulls or `additionalProperties`, which Gemini refuses. `readInput` is more forgiving.
export const EDIT_TOOLS: Record<EditToolName, { description: string; inputSchema: object }> = {
  editor: {
    description:
      'Changes or creates one text file. Give old_text and new_text to replace, insert_line and new_text to insert, ' +
      'or new_text alone to create a file that does not exist. Prefer this to shell commands for editing. ' +
      'Send independent edits together in one reply.',
    inputSchema: {
      type: 'object',
      properties: {
        path: { type: 'string', description: 'Absolute, or relative to the working folder.' },
        old_text: { type: 'string', description: 'The exact text to replace. It must occur once in the file.' },
        new_text: { type: 'string', description: 'The replacement, the lines to insert, or the whole new file.' },
        insert_line: { type: 'integer', description: 'Insert before this line, counted from 1. Omit it otherwise.' },
      },
      required: ['path', 'new_text'],
    },
  },
  apply_patch: {
    description: `Adds, changes, moves and deletes text files, all or nothing. Prefer this to shell commands for editing. Format:
*** Begin Patch
*** Add File: path
+every line of the new file
*** Update File: path
*** Move to: new path (optional)
@@ an earlier line, such as the function's first (optional)
 unchanged line
-removed line
+added line
*** Delete File: path
*** End Patch
Start each hunk with @@, give about three unchanged lines on each side and no line numbers, and keep hunks in file order. Name each file once.`,
    inputSchema: {
      type: 'object',
      properties: { input: { type: 'string', description: 'The whole patch.' } },
      required: ['input'],
    },
  },
}

/** The tool that Cline itself would offer. The provider is our name (`openai`) or Cline's (`openai-native`). */
export function editToolFor(provider: string | undefined, model: string | undefined): EditToolName {
  return /^openai(-native)?$/i.test(provider ?? '') || /codex|gpt/i.test(model ?? '') ? 'apply_patch' : 'editor'
}
