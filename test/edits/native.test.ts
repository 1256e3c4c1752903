import { existsSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { openSession, playTurn } from '../../src/cline/contract/conversation.js'
import type { Rig } from '../../src/cline/contract/rig.js'
import { approved, useRig } from '../contract/rig.js'
import { patchOf, project, toolOf } from './project.js'

let rig: Rig
useRig((opened) => {
  rig = opened
})

const SEED = { seed: 14, numRuns: 80 }
const line = fc.constantFrom('a', 'b = "é"', '  if (x) {', '\t}', '', '$& $1', '中文 😀', "it's - so")
const lines = (minLength: number, maxLength: number) => fc.array(line, { minLength, maxLength })
const text = (min: number, max: number) => lines(min, max).map((drawn) => drawn.join('\n'))

const editorCases = fc
  .record({
    body: text(1, 8),
    crlf: fc.boolean(),
    kind: fc.constantFrom('replace', 'replace', 'replace', 'absent', 'insert', 'insert', 'create', 'overwrite'),
    from: fc.nat(30),
    length: fc.integer({ min: 1, max: 20 }),
    new_text: text(0, 3),
  })
  .map(({ body, crlf, kind, from, length, new_text }) => {
    const points = [...`top\n${body}`]
    const old_text = points.slice(from % points.length).slice(0, length)
    const rest = {
      replace: { old_text: old_text.join('') },
      absent: { old_text: 'nowhere' },
      insert: { insert_line: length % 2 ? from % 9 : String(from % 9), old_text: null },
    }[kind]
    return {
      files: { a: points.join('').replaceAll('\n', crlf ? '\r\n' : '\n') },
      input: (folder: string) => ({ path: `${folder}/${kind === 'create' ? 'new/b' : 'a'}`, new_text, ...rest }),
    }
  })

/** The ways in which a model miscopies a line. */
const SLIPS = {
  none: (copied: string) => copied,
  trailing: (copied: string) => `${copied}  `,
  indent: (copied: string) => `    ${copied}`,
  quotes: (copied: string) => copied.replace("'", '’').replace('-', '–').replaceAll('"', '\\"').normalize('NFD'),
}
const WRAPPINGS = [
  (body: string[]) => patchOf(...body),
  (body: string[]) => ({ input: body.join('\n') }),
  (body: string[]) => ({ input: `%%bash\napply_patch <<"EOF"\n${patchOf(...body).input}\nEOF` }),
  (body: string[]) => ({ input: patchOf(...body).input.replaceAll('\n', '\r\n') }),
]
const hunk = fc.record({ above: lines(1, 2), removed: lines(0, 2), added: lines(0, 2), anchored: fc.boolean() })

const patchCases = fc
  .record({
    hunks: fc.array(hunk, { minLength: 1, maxLength: 3 }),
    slip: fc.constantFrom(...Object.values(SLIPS)),
    wrap: fc.constantFrom(...WRAPPINGS),
    extra: fc.constantFrom('', '', 'move', 'add', 'delete', 'missing', 'mismatch', 'typo'),
    ending: fc.constantFrom('', '\n'),
  })
  .map(({ hunks, slip, wrap, extra, ending }) => ({
    files: {
      a: hunks.flatMap(({ above, removed }, n) => [`part ${n}`, ...above, ...removed]).join('\n') + ending,
      b: 'const greeting = "hello there"\n',
    },
    input: (folder: string) =>
      wrap([
        `*** Update File: ${folder}/a`,
        ...(extra === 'move' ? [`*** Move to: ${folder}/new/c`] : []),
        ...hunks.flatMap(({ above, removed, added, anchored }, n) => [
          ...(anchored ? [`@@ part ${n}`] : ['@@', ` part ${n}`]),
          ...above.map((kept) => ` ${slip(kept)}`),
          ...removed.map((gone) => `-${slip(gone)}`),
          ...added.map((fresh) => `+${fresh}`),
        ]),
        ...({
          add: [`*** Add File: ${folder}/new/c`, '+one', '+', '+two'],
          delete: [`*** Delete File: ${folder}/b`],
          missing: [`*** Delete File: ${folder}/gone`],
          mismatch: [`*** Update File: ${folder}/b`, '@@', '-nothing of the kind', '+x'],
          typo: [`*** Update File: ${folder}/b`, '@@', '-const greeting = "hello their";', '+x'],
        }[extra] ?? []),
      ]),
  }))

const update = (...body: string[]) => patchOf('*** Update File: a', ...body)
const LONG = ' a rather long line that stays'

/** Deliberate differences: the file, the input, what Cline leaves of the file, and what we leave. */
const DIFFERENCES = [
  ['', { path: 'a', new_text: 'x' }, '', 'x'],
  ['x', { path: 'a', old_text: 'x', new_text: 'y'.repeat(6001) }, 'x', 'y'.repeat(6001)],
  ['1\n2\r\n', { path: 'a', insert_line: 2, new_text: 'x' }, '1\r\nx\r\n2\r\n', '1\nx\n2\r\n'],
  [`${LONG}\nmine`, update(` ${LONG}`, '-x=9'), LONG, `${LONG}\nmine`],
  ['value = 100\nvalue = 222;', update('-value = 222', '+v'), 'v\nvalue = 222;', 'value = 100\nv'],
  ['1\n\n2', update(' 1', '', '-2', '+x'), '1\n\n2', '1\n\nx'],
  ['f()\nx', update('@@ f()', ' f()', '-x', '+y'), 'f()\nx', 'f()\ny'],
  ['1\n', update('@@', '+x', '*** End of File'), 'x\n1\n', '1\nx\n'],
  ['1', update('*** Move to: b'), null, '1'],
  ['1', update('*** Move to: a'), null, '1'],
]

test.each([
  ['editor', 'scripted/model', editorCases],
  ['apply_patch', 'scripted/gpt', patchCases],
])("%s leaves the same files as Cline's own", async (name, model, arbitrary) => {
  const ours = project()
  const cases = fc.sample(arbitrary, SEED).map(({ files, input }, n) => {
    const folder = `${name}-${n}`
    const [native, own] = [rig.project, ours.root].map((root) => project(files, join(root, folder)))
    return { files, input: input(folder), native, own }
  })
  const tools = cases.map(({ input }) => ({ name: toolOf(input), input }))
  // Cline fixes its tools by the model, so each tool needs a process.
  await rig.reset()
  const session = await openSession(rig, null, await rig.start(await rig.launch({ model })))
  const { requests } = await playTurn(rig, session, approved({ tools }))
  expect(requests[0].tools).toContain(name)

  const differences = DIFFERENCES.filter(([, input]) => toolOf(input) === name)
  for (const [before, input, native, own] of differences) {
    const sides = [project({ a: before, b: 'b' }, rig.project), project({ a: before, b: 'b' })]
    await playTurn(rig, session, approved({ tools: [{ name, input }] }))
    await sides[1].edit(input).catch((error) => expect(error.code).toBe('edit_failed'))
    const results = sides.map(({ at, text }) => (existsSync(at('a')) ? text('a') : null))
    expect(results, JSON.stringify(input)).toEqual([native, own])
  }

  let refused = 0
  for (const { files, input, native, own } of cases) {
    await ours.edit(input).catch((error) => {
      expect(error.code).toBe('edit_failed')
      refused++
    })
    expect(own.tree(), JSON.stringify({ files, input })).toEqual(native.tree())
  }
  expect(refused).toBeGreaterThan(5)
  expect(refused).toBeLessThan(cases.length / 2)
})
