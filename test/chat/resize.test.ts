import { expect, test } from 'vitest'
import { KEYS, runCommands, sandbox, terminal } from '../support/index.js'
import { HAS_TMUX, inTmux } from './tmux.js'

const PARAGRAPHS = Array.from({ length: 40 }, (_, index) => `Paragraph ${index}.`)
const DRAFT = `${'draft '.repeat(26)}${'漢'.repeat(12)}`
/** Each inner list is one drag of the window's corner. It ends at a width that the one before it did not. */
const DRAGS = [
  [[44, 24]],
  [[120, 40]],
  [
    [90, 30],
    [70, 26],
    [37, 22],
  ],
  [[100, 30]],
]

test('a resize leaves no debris and loses no line: at rest, under a draft, at an approval and while streaming', async () => {
  const box = await sandbox({
    cline: { model: `vendor/${'long-'.repeat(8)}model` },
    script: ({ prompt, step }) => {
      if (prompt.includes('write a lot')) return { text: PARAGRAPHS.join('\n\n') }
      return step ? { text: ['word '.repeat(40), 'END'], hang: true } : runCommands(`touch ${'name '.repeat(16)}`)
    },
  })
  const env = { NO_COLOR: '1' }
  const chat = terminal(box, ['--name', 'resized', 'write a lot'], { env })
  await chat.waitFor(/Paragraph 39.*1K in/s)
  const chats = [chat, ...(HAS_TMUX ? [inTmux(box, ['--resume', 'resized'], env)] : [])]
  const inEach = (work) => Promise.all(chats.map(work))
  /** However the rows are wrapped, each part is there as often as `counts` says. */
  const drag = (counts: Record<string, number>) =>
    inEach(async ({ resize, text, waitFor, screen }) => {
      for (const [index, sizes] of DRAGS.entries()) {
        // On a loaded machine, tmux may report a drag's last size later than any chat would wait.
        for (const [columns, rows] of screen ? sizes : sizes.slice(-1)) resize(columns, rows)
        // The footer is whole, and last, only in a frame that was drawn for this width.
        const columns = sizes.at(-1)[0]
        await waitFor(columns < 60 ? /─\n {2}default · context \dK$/ : /─\n {2}default · \S+model · .* out$/)
        const joined = text().replace(/\s/g, '')
        const wanted = { ...counts, '─': 60, default: 1, Paragraph: PARAGRAPHS.length }
        const found = Object.fromEntries(Object.keys(wanted).map((part) => [part, joined.split(part).length - 1]))
        expect.soft(found, `drag ${index}:\n${text().slice(-1800)}`).toEqual(wanted)
      }
    })

  await inEach(({ waitFor }) => waitFor(/Paragraph 39.*1K in/s))
  await drag({})
  await inEach(({ type, waitFor }) => type(DRAFT) ?? waitFor(/(漢\s*){12}/))
  await drag({ draft: 26, 漢: 12 })
  await inEach(({ type, waitFor }) => type(KEYS.ctrlU) ?? waitFor(/─\n *\n─/))

  chat.enter('go on')
  await inEach(({ waitFor }) => waitFor('Allow once'))
  await drag({ $touch: 1, Allowonce: 1, '›goon': 1 })
  chat.enter('y')
  await inEach(({ waitFor }) => waitFor('END'))
  await drag({ '✓Run': 1, word: 40, Working: 1 })

  chat.type(KEYS.ctrlC)
  await chat.waitFor(/cancelled/i)
  expect((await box.json(['list', '--json']))[0].status).toBe('idle')
  chat.type(KEYS.ctrlC)
  expect(await chat.exited).toBe(130)
  const text = chat.text()
  expect(text).toMatch(/^oneworks \d.*Resume with: oneworks --resume \S+$/s)
  expect(text.match(/Paragraph \d+\./g)).toEqual(PARAGRAPHS)
  expect([text.match(/word/g).length, text.match(/─|Working/)]).toEqual([40, null])
  expect(chat.raw()).not.toMatch(/\[3\dm|\[3J/)
})
