import { execFileSync } from 'node:child_process'
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { scratchFolder } from '../../../test/support/scratch-folder.js'
import { selectAssets, stageAssets } from './assets.js'
import { expandCommand, listCommands } from './commands.js'
import { readInstructions } from './instructions.js'

function project(files: Record<string, string>) {
  const root = scratchFolder(files)
  const place = { cwd: root, project: root, oneworksHome: join(root, 'home') }
  return {
    root,
    place,
    select: (options = {}, mayRead?) => selectAssets({ ...place, mayRead, options, given: options }),
  }
}

const shown = (entries) => entries.filter((entry) => !entry.disabled).map(({ name }) => name)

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

test.each([
  '--- \ndisabled: true\n---  \nText',
  '\n\n---\ndisabled: true\n---\nText',
  '---\rdescription: Use when: asked\rdisabled: "true"\r---\rText',
  '---\nglobs: *.ts\nenabled: no\n---\nText',
  Buffer.from('\uFEFF---\r\ndisabled: true\r\n---\r\nText', 'utf16le'),
])('the rule %j is off, also where Cline would read it', (text) => {
  const { rules, warnings } = project({ '.oo/rules/a.md': text, '.clinerules/b.md': text }).select()
  expect({ rules, warnings }).toEqual({ rules: [expect.objectContaining({ name: 'b', disabled: true })], warnings: [] })
})

test('text is read as it was written, or refused with the cause', () => {
  const { skills, rules, warnings } = project({
    '.oo/skills/colon/SKILL.md': '---\ndescription: Use when: a release\n  is due\nargument-hint: [a] [b]\n---\nShip',
    '.oo/rules/line.md': '---\nA heading\n---\nText',
    '.oo/rules/wide.md': Buffer.from('\uFEFFCafé', 'utf16le').swap16(),
    'AGENTS.md': Buffer.from('Café au lait', 'latin1'),
  }).select()
  expect(skills[0].description).toBe('Use when: a release is due')
  expect(rules.map(({ body }) => body)).toEqual(['Left out.', '---\nA heading\n---\nText', 'Café'])
  expect(warnings).toEqual([expect.stringMatching(/AGENTS.md was left out: it is not UTF-8/)])
})

test('a rule for some occasions is offered, and rules in subfolders are sent while they are short', () => {
  const files = {
    '.oo/rules/api.md': '---\nalwaysApply: false\ndescription: Endpoints\n---\nAPI text',
    '.oo/rules/core.md': '---\nalwaysApply: true\nglobs: src/**\n---\nCore text',
    '.oo/rules/web/css.md': '---\nglobs: "**/*"\n---\nCSS text',
    '.clinerules/ui.md': '---\npaths: ["*.{ts,tsx}"]\n---\n# Components',
    '.clinerules/team/tone.md': '---\nglobs: [src/**]\n---\nTone text',
    '.clinerules/workflows/ship.md': 'No rule',
  }
  const { rules, skills } = project(files).select()
  expect(shown(rules)).toEqual(['team/tone', 'Project rule: core', 'Project rule: web/css', 'Further rules'])
  expect(rules.at(-1).body).toContain(
    'rule-ui (for files that match *.{ts,tsx}): Components\n- project-rule-api: Endpoints',
  )
  expect(skills.at(-1)).toEqual({ name: 'project-rule-api', body: 'API text' })
  const long = project({ ...files, '.oo/rules/web/long.md': 'x'.repeat(40_000) }).select()
  expect(shown(long.rules)).toEqual(['Project rule: core', 'Further rules'])
  expect(shown(long.skills)).toContain('project-rule-web/css')
})

test("what may not be read is no skill, command or agent; the user's own files always are", () => {
  const agent = '---\nname: Code Reviewer\ndescription: Reviews\ntools: read_files, editor\nmodelId: m\n---\nReview'
  const { root, place, select } = project({
    'home/skills/mine/SKILL.md': 'Mine',
    '.agents/skills/theirs/SKILL.md': '---\nname: Other\n---\nTheirs',
    '.cline/workflows/ship.md': 'Ship',
    '.cline/agents/a.yml': agent,
    '.cline/agents/b.yml': agent.replace('Code Reviewer', 'code-reviewer'),
  })
  expect(select().agents[0]).toEqual({
    name: 'Code Reviewer',
    description: 'Reviews',
    systemPrompt: 'Review',
    tools: ['read_files', 'editor', 'apply_patch'],
    model: 'm',
  })
  const mayRead = () => false
  expect(select({}, mayRead)).toMatchObject({
    skills: [{ name: 'theirs', disabled: true }, { name: 'Other', disabled: true }, { name: 'mine' }],
    skillFolders: [join(root, 'home/skills/mine')],
    agents: [],
    nativeAgentTools: ['subagent_code_reviewer', 'subagent_code_reviewer_2'],
  })
  expect(shown(listCommands({ ...place, mayRead }))).toEqual(['mine'])
  expect(() => expandCommand('/ship', { ...place, mayRead })).toThrow('workflow ship was left out')
})

test('a file that no blank can replace stops the turn', () => {
  const managed = project({ '.cline/team/managed.json': '{}', '.cline/team/rules.md': 'Text' })
  expect(managed.select().warnings).toEqual([])
  expect(() => managed.select({}, () => false)).toThrow('rules.md by itself')

  const { root, select } = project({})
  mkdirSync(join(root, '.claude/skills/a'), { recursive: true })
  symlinkSync('/dev/null', join(root, '.claude/skills/a/SKILL.md'))
  expect(() => select()).toThrow('SKILL.md by itself')
})

test('commands are listed and expanded, and any other prompt stays as typed', () => {
  const { place } = project({
    'home/workflows/release.md': 'From the user',
    '.clinerules/workflows/release.md': '# Cut a release\nTag $ARGUMENTS.',
    '.oo/workflows/发布 Notes.md': '---\ndescription: Notes\n---\nWrite notes.',
    '.oo/workflows/off.md': '---\ndisabled: true\n---\nOff',
    '.oo/skills/review/SKILL.md': 'Review it.',
  })
  expect(listCommands(place)).toEqual([
    { name: 'release', description: 'Cut a release', kind: 'workflow' },
    { name: 'review', description: 'Review it.', kind: 'skill' },
    { name: '发布-notes', description: 'Notes', kind: 'workflow' },
  ])
  expect(expandCommand('/Release.md 2.0 $&\n\npiped', place)).toBe('# Cut a release\nTag 2.0 $&.\n\npiped')
  expect(expandCommand('/发布-notes for 2.0', place)).toBe('Write notes.\n\nfor 2.0')
  expect(expandCommand('/review', place)).toMatch(/^Review it.\n\nThis skill's files are in .*review$/)
  for (const text of ['/off', '/nothing 1', '/release/notes.md is wrong', 'see /release', '/']) {
    expect(expandCommand(text, place)).toBe(text)
  }
  expect(expandCommand('/review', { ...place, options: { excludeSkills: ['review'] } })).toBe('/review')
})

test("the user's hooks see a tool of the host's under Cline's own name", () => {
  const { root, select } = project({ 'home/cline/hooks/PreToolUse.js': 'process.stdin.pipe(process.stdout)' })
  stageAssets(select(), join(root, 'cline'))
  const payload = (name) => JSON.stringify({ tool_call: { name, input: 'a__editor' }, preToolUse: { toolName: name } })
  const run = (name) =>
    execFileSync('sh', [join(root, 'cline/hooks/pretooluse')], { input: payload(name), encoding: 'utf8' })
  expect(run('oneworks__run_commands').trim()).toBe(payload('run_commands'))
  expect(run('docs__editor').trim()).toBe(payload('docs__editor'))
})
