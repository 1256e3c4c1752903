import { type Document, isCollection, isMap, isNode, isSeq } from 'yaml'
import { toProblem } from '../protocol/errors.js'
import {
  type ConfigDocument,
  invalidConfig,
  isJson,
  type KeyPath,
  placeOf,
  valueAt,
  withoutComments,
} from './document.js'
import { isMapping } from './fields.js'
import { applyEdits, modify } from './jsonc.js'

/** `value` undefined removes the key. `append` adds what the list at `path` lacks, and leaves its entries alone. */
export type Change = { path: KeyPath; value: unknown } | { path: KeyPath; append: string[] }

/** The file's text after the changes, with its comments, indentation and line endings. */
export function rewrite(document: ConfigDocument, changes: Change[]): string {
  const tree = document.tree.clone()
  for (const change of changes) {
    if ('append' in change) append(document, tree, change.path, change.append)
    else if (change.value === undefined) unset(document, tree, change.path)
    else {
      open(document, tree, change.path.slice(0, -1), {})
      replace(tree, change.path, change.value)
    }
  }
  const text = print(document, tree, changes)
  return document.text.includes('\r\n') ? text.replace(/\r?\n/g, '\r\n') : text
}

function print(document: ConfigDocument, tree: Document, changes: Change[]): string {
  const { file, text } = document
  const indent = /^([ \t]+)[^\s#]/m.exec(text)?.[1] ?? '  '
  try {
    if (isJson(file) && withoutComments(text) !== text) return patch(document, tree.toJS(), changes, indent)
    if (isJson(file)) return `${JSON.stringify(tree.toJS() ?? {}, null, indent)}\n`
    return tree.toString({ indent: indent.length, lineWidth: 0, flowCollectionPadding: /[[{] /.test(text) })
  } catch (error) {
    throw invalidConfig(file, toProblem(error).message, 'Nothing was written. Make this change in an editor.')
  }
}

/** Printing JSON afresh would lose its comments, so only what has changed is written into the text. */
function patch({ text, value: before }: ConfigDocument, after: unknown, changes: Change[], indent: string): string {
  const formattingOptions = { insertSpaces: indent.startsWith(' '), tabSize: indent.length }
  const write = (json: string, path: KeyPath, value: unknown): string => {
    const steps = path.map((step, depth) =>
      Array.isArray(valueAt(before, path.slice(0, depth))) ? Number(step) : step,
    )
    return applyEdits(json, modify(json, steps, value, { formattingOptions }))
  }
  return changes.reduce((json, change) => {
    const { path } = change
    const old = valueAt(before, path)
    if ('value' in change && change.value === undefined) return old === undefined ? json : write(json, path, undefined)
    if ('append' in change && Array.isArray(old)) {
      const added = [...new Set(change.append)].filter((entry) => !old.includes(entry))
      return added.reduce((longer, entry) => write(longer, [...path, -1], entry), json)
    }
    const firstNew = path.findIndex((_, depth) => valueAt(before, path.slice(0, depth + 1)) == null)
    const whole = firstNew < 0 ? path : path.slice(0, firstNew + 1)
    return write(json, whole, valueAt(after, whole))
  }, text)
}

function append(document: ConfigDocument, tree: Document, path: KeyPath, entries: string[]): void {
  const list = open(document, tree, path, [])
  const present = [valueAt(document.value, path)].flat()
  for (const entry of new Set(entries)) if (isSeq(list) && !present.includes(entry)) list.add(tree.createNode(entry))
}

function unset(document: ConfigDocument, tree: Document, path: KeyPath): void {
  if (valueAt(document.value, path) === undefined) return
  const parentPath = path.slice(0, -1)
  const parent = open(document, tree, parentPath, Array.isArray(valueAt(document.value, parentPath)) ? [] : {})
  if (isMap(parent)) {
    // A comment above a key may head the whole section, so it stays.
    const index = parent.items.findIndex(({ key }) => String(key) === path.at(-1))
    const [key, next] = [parent.items[index]?.key, parent.items[index + 1]?.key]
    if (isNode(key) && key.commentBefore) {
      if (isNode(next)) next.commentBefore = [key.commentBefore, next.commentBefore].filter(Boolean).join('\n')
      else parent.comment = [key.commentBefore, parent.comment].filter(Boolean).join('\n')
    }
  }
  if (tree.deleteIn(path)) return
  throw invalidConfig(placeOf(document, path), `${path.join('.')} comes from a merge key.`, 'Remove it in an editor.')
}

/** The collection at `path`, made if need be. One that comes from an alias or a merge key is copied in whole. */
function open(document: ConfigDocument, tree: Document, path: KeyPath, empty: object): unknown {
  if (path.length) open(document, tree, path.slice(0, -1), {})
  const value = valueAt(document.value, path) ?? empty
  if (Array.isArray(empty) ? !Array.isArray(value) : !isMapping(value)) {
    const cause = `${path.join('.') || 'the file'} is not a ${Array.isArray(empty) ? 'list' : 'mapping'}.`
    throw invalidConfig(placeOf(document, path), cause, 'Nothing was written. Set it as a whole.')
  }
  const node = tree.getIn(path, true)
  if (!isCollection(node)) replace(tree, path, value)
  else if (!node.items.length) node.flow = false
  return tree.getIn(path, true)
}

function replace(tree: Document, path: KeyPath, value: unknown): void {
  const old = tree.getIn(path, true)
  const node = tree.createNode(value)
  if (isNode(old)) Object.assign(node, { comment: old.comment, commentBefore: old.commentBefore })
  tree.setIn(path, node)
}
