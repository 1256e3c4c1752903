import * as z from 'zod'

export const ChangedFile = z.object({
  path: z.string().describe('Relative to the checkout.'),
  status: z.enum(['added', 'modified', 'deleted']),
  added: z.number().describe('Lines.'),
  removed: z.number(),
})
export type ChangedFile = z.infer<typeof ChangedFile>

export const Diff = z.object({
  turn: z.number().nullable().describe('Counts from 1. Null for the whole session, or when no turn changed a file.'),
  files: z.array(
    ChangedFile.extend({
      patch: z.string().nullable().describe('Unified diff hunks, from `@@` on. Null for a binary or very large file.'),
      oldMode: z
        .string()
        .nullable()
        .describe('In octal, such as `100644`; a link is `120000`. Null for an added file.'),
      newMode: z.string().nullable().describe('Null for a deleted file.'),
    }),
  ),
})
export type Diff = z.infer<typeof Diff>

export const Restored = z.object({
  files: z.array(z.string()).describe('What was changed on disk, relative to the checkout.'),
  notCovered: z.array(z.string()).describe('One sentence for each thing that was left as it is.'),
})
export type Restored = z.infer<typeof Restored>
