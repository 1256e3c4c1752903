import { type Document, isAlias, isCollection, isNode, isScalar, isSeq } from 'yaml'
import { type ConfigDocument, invalidConfig, isJson, type KeyPath, placeOf } from './document.js'

/** `value` undefined removes the key. `append` adds to the list at `path`, leaving its entries as they are. */
export type Change = { path: KeyPath; value: unknown } | { path: KeyPath; append: string[] }

/** The file's text after the changes, with its comments, indentation and line endings. */
export function rewrite(document: ConfigDocument, changes: Change[]): string {
  const { file, text } = document
  const tree = document.tree.clone()
  for (const change of changes) apply(document, tree, change)
  const indent = /^([ \t]+)[^\s#]/m.exec(text)?.[1] ?? '  '
  const result = isJson(file)
    ? `${JSON.stringify(tree.toJS() ?? {}, null, indent)}\n`
    : tree.toString({ indent: indent.length, lineWidth: 0, flowCollectionPadding: /[[{] /.test(text) })
  return text.includes('\r\n') ? result.replace(/\r?\n/g, '\r\n') : result
}

function apply(document: ConfigDocument, tree: Document, change: Change): void {
  const { path } = change
  const appending = 'append' in change
  if (!appending && change.value === undefined) {
    if (tree.hasIn(path)) tree.deleteIn(path)
    return
  }
  const parents = appending ? path.length : path.length - 1
  for (let depth = 0; depth <= parents; depth++) {
    const parent = path.slice(0, depth)
    const node = tree.getIn(parent, true)
    if (isCollection(node)) continue
    if (isAlias(node) || (isScalar(node) && node.value !== null)) {
      const cause = `${parent.join('.') || 'the file'} is ${isAlias(node) ? 'an alias' : 'a single value'}, so nothing can be set inside it.`
      throw invalidConfig(placeOf(document, parent), cause, 'Edit that line, or set it as a whole.')
    }
    replace(tree, parent, depth === path.length ? [] : {})
  }
  const list = tree.getIn(path, true)
  if (!appending) replace(tree, path, change.value)
  else if (isSeq(list)) for (const entry of change.append) list.add(tree.createNode(entry))
}

function replace(tree: Document, path: KeyPath, value: unknown): void {
  const old = tree.getIn(path, true)
  const node = tree.createNode(value)
  if (isNode(old)) Object.assign(node, { comment: old.comment, commentBefore: old.commentBefore })
  tree.setIn(path, node)
}
