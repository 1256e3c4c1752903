import { expect, test } from 'vitest'
import { scratchFolder } from '../../test/support/scratch-folder.js'
import { guardMentions } from './mentions.js'

test('only a mention that the person typed, and that may be read, is left for Cline', () => {
  const cwd = scratchFolder({ 'a.md': '', 'setup.py': '', '.env': '' })
  const typed = 'Compare @a.md, @.env and @someone'
  const mayRead = (path) => !path.endsWith('.env')
  expect(guardMentions(`${typed}\n\n@@ -1 +1 @@\n @setup.py`, cwd, mayRead, typed)).toEqual({
    prompt: 'Compare @a.md, \u2060@.env and @someone\n\n@@ -1 +1 @@\n \u2060@setup.py',
    withheld: ['.env'],
  })
})
