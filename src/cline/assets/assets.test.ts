import { readdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { scratchFolder } from '../../../test/support/scratch-folder.js'
import { selectAssets, stageAssets } from './assets.js'
import { readInstructions } from './instructions.js'

function project(files: Record<string, string>) {
  const root = scratchFolder(files)
  return {
    root,
    select: (options = {}) =>
      selectAssets({ cwd: root, project: root, oneworksHome: join(root, 'home'), options, given: options }),
  }
}

test("the project's skill wins over the user's, and flags select by either name", () => {
  const { select } = project({
    'home/skills/review/SKILL.md': 'From the user',
    '.oo/skills/review/SKILL.md': 'From the project',
    '.oo/skills/ship it/SKILL.md': '\uFEFF---\r\nname: Deploy\r\n---\r\nShip',
  })
  const names = (options) => select(options).skills.map(({ name }) => name)
  expect(select().skills[0].body).toMatch(/^From the project/)
  expect(names({ includeSkills: ['deploy'] })).toEqual(['Deploy'])
  expect(names({ excludeSkills: ['ship it'] })).toEqual(['review'])
  expect(() => select({ excludeSkills: ['reveiw'] })).toThrow(
    expect.objectContaining({ code: 'usage', hint: 'Did you mean review?' }),
  )
})

test('a bad skill or rule is named, and the rest are kept', () => {
  const { root, select } = project({
    '.oo/skills/good/SKILL.md': 'Fine',
    '.oo/skills/empty/SKILL.md': '---\nname: empty\n---\n',
    '.oo/skills/lost/notes.md': 'No SKILL.md here',
    '.oo/skills/syntax/SKILL.md': '---\nname: [\n---\nText',
    '.oo/skills/typed/SKILL.md': '---\ndescription: [1]\n---\nText',
    '.oo/skills/README.md': 'Not a skill',
    '.oo/rules/style.md': 'Fine',
    key: 'private',
  })
  symlinkSync(join(root, 'key'), join(root, '.oo/rules/link.md'))
  const { skills, rules, warnings } = select()
  expect([...skills, ...rules].map(({ name }) => name)).toEqual(['good', 'Project rule: style'])
  expect(warnings).toEqual(
    [
      /rule link.*not a Markdown/,
      /skill empty.*no instructions/,
      /skill lost.*missing/,
      /skill syntax/,
      /skill typed.*description/,
    ].map((text) => expect.stringMatching(text)),
  )
})

test('assets change with the files, and staging replaces what was there', () => {
  const { root, select } = project({ '.oo/skills/a/SKILL.md': '---\nname: ../../escape\n---\nOne' })
  const before = select()
  expect(select()).toEqual(before)
  stageAssets(before, join(root, 'cline'))
  expect(readdirSync(join(root, 'cline/skills'))).toHaveLength(1)

  writeFileSync(join(root, '.oo/skills/a/SKILL.md'), 'Two')
  expect(select()).not.toEqual(before)
  const systemPrompt = '---\ndisabled: true\n---\nStill a prompt'
  stageAssets(select({ excludeSkills: ['a'], systemPrompt }), join(root, 'cline'))
  expect(readdirSync(join(root, 'cline/skills'))).toEqual([])
  const [rule] = readdirSync(join(root, 'cline/rules'))
  expect(readInstructions(join(root, 'cline/rules', rule))).toMatchObject({ disabled: false, body: systemPrompt })
})
