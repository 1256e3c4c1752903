import { OneworksError } from '../../protocol/errors.js'
import type { FileDiff } from '../../protocol/events.js'
import { type Operation, readInput } from './input.js'
import type { EditToolName } from './tools.js'
import { creationDiff, unplacedDiff } from './unified-diff.js'

/**
 * From the input alone: an entry for every path that it adds, changes, deletes or moves a file to. It is empty when
 * the input is not understood, and `planEdit` then throws the reason.
 */
export function previewEdit(name: EditToolName, input: unknown): FileDiff[] {
  try {
    return readInput(name, input).flatMap(preview)
  } catch (error) {
    if (error instanceof OneworksError) return []
    throw error
  }
}

function preview(operation: Operation): FileDiff[] {
  const { path } = operation
  switch (operation.kind) {
    case 'add':
    case 'create':
      return [{ path, patch: creationDiff(operation.text) }]
    case 'replace':
      return [{ path, patch: unplacedDiff(operation.oldText, operation.newText) }]
    case 'insert':
      return [{ path, patch: unplacedDiff('', operation.newText) }]
    case 'delete':
      return [{ path, patch: '' }]
    case 'update': {
      const patch = operation.hunks.flatMap(({ lines }) => ['@@', ...lines]).join('\n')
      const { moveTo } = operation
      return [...(moveTo ? [{ path, patch: '' }] : []), { path: moveTo ?? path, patch }]
    }
  }
}
