// Reads the server's source, so that a new code or reason cannot reach the page without its translation.
import { readdirSync, readFileSync } from 'node:fs'
import { parseAst } from 'rolldown/parseAst'
import { expect, test } from 'vitest'
import { type Sentences, translate, withoutFlags } from './server-words.js'
import { MOVE_IN_ZH } from './zh-move-in.js'
import { serverZh } from './zh-server.js'
import { TRUST_ZH } from './zh-trust.js'
import { UNDO_ZH } from './zh-undo.js'

/** A string or a template, with `X` for each part that varies, and the nodes around it, the nearest first. */
type Text = { file: string; text: string; around: Node[] }
type Node = Record<string, unknown>

function textsIn(file: string, node, around: Node[] = []): Text[] {
  if (!node || typeof node !== 'object') return []
  const text = node.type === 'TemplateLiteral' ? node.quasis.map(({ value }) => value.cooked).join('X') : node.value
  const inner = Object.values(node).flatMap((child) => textsIn(file, child, node.type ? [node, ...around] : around))
  return typeof text === 'string' ? [{ file, text, around: [node, ...around] }, ...inner] : inner
}

const FILES = readdirSync('src', { recursive: true, encoding: 'utf8' })
  .filter((file) => /^(?!(cli|web|client|library|acp|scripted-model)\/).*(?<!\.test)\.ts$/.test(file))
  .map((file) => ({ file, source: readFileSync(`src/${file}`, 'utf8') }))
const TEXTS = FILES.flatMap(({ file, source }) => textsIn(file, parseAst(source, { lang: 'ts' })))

const isArgument = ({ around }: Text, callee: string, index: number): boolean =>
  around.some((node, at) => node.callee?.name === callee && node.arguments[index] === around[at - 1])
const isProperty = ({ around }: Text, name: string): boolean =>
  around.slice(1, 3).some((node) => (node.key ?? node.id)?.name === name)
const isHint = (each: Text): boolean => isArgument(each, 'OneworksError', 2) || isProperty(each, 'hint')
const isMessage = (each: Text): boolean =>
  isArgument(each, 'OneworksError', 1) || isArgument(each, 'notice', 2) || isProperty(each, 'message')

test('every code has Chinese words', () => {
  const choosingCodes = FILES.filter(({ source }) => /new OneworksError\(\s*code\b/.test(source)).map(
    ({ file }) => file,
  )
  const codes = TEXTS.filter(
    (each) =>
      /^[a-z_]+$/.test(each.text) &&
      (isArgument(each, 'OneworksError', 0) ||
        isArgument(each, 'notice', 1) ||
        isProperty(each, 'code') ||
        (choosingCodes.includes(each.file) && isArgument(each, 'refuse', 0))),
  ).map(({ text }) => text)
  // The validator's, that of a notice which is shown as a card, and the name of OAuth's parameter.
  const others = ['custom', 'changes', 'code']
  expect(codes.length).toBeGreaterThan(200)
  expect([...new Set(codes)].filter((code) => !serverZh.causes[code] && !others.includes(code))).toEqual([])
})

/** Where the reasons are worded that come with no code, and the sentences that the page loads beside its own for them. */
const REASONS: [files: RegExp, more: Sentences][] = [
  [
    /^(permissions\/|tools\/approvals|sessions\/(authority|resources|turn-tools|turn\.)|hooks\/hook-worker|exec\/sandbox\/)/,
    [],
  ],
  [/^config\/\w+-risks/, TRUST_ZH],
  [/^cline\/assets\/import\//, MOVE_IN_ZH],
  [/^(workspace\/(undo|tree-watch|recorder|checkpoints|worktree-changes)|host\/changes)/, UNDO_ZH],
]
/** What the server puts together from parts, as it then says it. */
const COMPOSED: Record<string, string[]> = {
  'The deny rule X.': ['The deny rule X covers X.'],
  'The deny rule X, which cannot be checked before it runs.': [
    'The deny rule X may cover X, which cannot be checked before it runs.',
  ],
  'The ask rule X.': ['The ask rule X covers X.', 'The ask rule X may cover X.'],
  'X There was nobody to ask.': ['It edits X. There was nobody to ask.'],
  'Sends your promptsX to X (X).': ['Sends your prompts to X (X).', 'Sends your prompts and your X to X (X).'],
  'X X, so an edit of it stays.': ["is one of git's own files", 'is outside the project'].map(
    (is) => `X ${is}, so an edit of it stays.`,
  ),
  "A command made a commit or moved HEADX. Git's history stays as it is.": ['', ' in X'].map(
    (where) => `A command made a commit or moved HEAD${where}. Git's history stays as it is.`,
  ),
  'A command X the git repositoryX, which is not covered.': ['created', 'removed'].flatMap((verb) =>
    ['', ' in X'].map((where) => `A command ${verb} the git repository${where}, which is not covered.`),
  ),
  'No checkpoint could be taken for X: X': ['a command', 'an edit of X'].map(
    (what) => `No checkpoint could be taken for ${what}: X`,
  ),
  'X the changes to X.': ['Undid the changes to X.', 'Redid the changes to X.'],
  'X The wider X stands for it.': ['It is empty. The wider X stands for it.'],
  'X cannot come. X': ['X cannot come. It is empty.'],
  'Its entry is wrong: X X': ['Its entry is wrong.'],
  // It stands in the turn's code, and is said by an undo.
  'The job `X` ran in the background, and what it changed there stays.': [],
  'X: X. Undo with --force to take them back too.': [],
}
/** The page shows none of these as a reason. */
const UNSHOWN = [
  // Why a call was allowed.
  /allows (it|whatever|edits)|^It (runs in the sandbox|searches|loads|reads|needs no|changes nothing)|same rules\.$/,
  // The heading of a call says that a person decided.
  /^You (ran|denied|allowed)/,
  // For the model.
  /^Turns that the user|^The user (?!has sent|layer)|^This call was not run|^A hook blocked this|^It was interrupted/,
  // What is wrong with the sandbox. The page gives the remedy.
  /^There is no sandbox|is not installed\.$|could not run a command|a forbidden|filter=/,
  // The words of an error, which has a code.
  /^A tool needed approval|is never opened\.$|^Mend the file|^These files have changed since|is no event|^Allow it with/,
]

test('every reason has Chinese words', () => {
  const reasons = REASONS.flatMap(([files, more]) =>
    TEXTS.filter(({ file, text }) => files.test(file) && /^[A-Z](.* .*\.|[a-z]*( \S+){3,})$/.test(text))
      .filter((each) => !isHint(each) && !isMessage(each) && !UNSHOWN.some((pattern) => pattern.test(each.text)))
      .flatMap(({ text }) => COMPOSED[text] ?? text)
      .map((text) => ({ text: more.length ? withoutFlags(text) : text, more })),
  )
  const known = ({ text, more }) => !text || translate(text, serverZh, more) || translate(`${text}: X.`, serverZh, more)
  expect(reasons.length).toBeGreaterThan(100)
  expect(reasons.filter((each) => !known(each)).map(({ text }) => text)).toEqual([])
})

test('only a hint names a flag, since the page can leave out no part of a message', () => {
  const messages = TEXTS.filter(isMessage)
  expect(messages.length).toBeGreaterThan(200)
  expect(messages.map(({ text }) => text).filter((text) => withoutFlags(text) !== text)).toEqual([])
})

test('every translated sentence is one that the server still says', () => {
  const source = FILES.map((each) => each.source).join('\n')
  const lost = [...serverZh.sentences, ...TRUST_ZH, ...MOVE_IN_ZH, ...UNDO_ZH].filter(([english]) => {
    const words = english.match(/[A-Za-z']+/g)
    const triples = words.slice(2).map((_, index) => words.slice(index, index + 3).join(' '))
    // The server puts some sentences together from parts, so any three words in a row count.
    return triples.length > 2 && !triples.some((triple) => source.includes(triple))
  })
  expect(lost).toEqual([])
})
