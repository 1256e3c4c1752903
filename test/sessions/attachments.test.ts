import { describe, expect, it } from 'vitest'
import { checkUploads } from '../../src/platform/attachments.js'
import { sandbox } from '../support/index.js'
import { turn } from '../support/inspect.js'

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=='

describe('--attach', () => {
  it('gets text and images to the model, on a first and a later turn, and takes back an image that was refused', async () => {
    const box = await sandbox()
    box.write('my notes.txt', '\ufeff笔记\r\n')
    box.write('shot.png', Buffer.from(PNG, 'base64'))
    const images = () => (box.model.requests.at(-1)?.raw.split(`data:image/png;base64,${PNG}`).length ?? 0) - 1
    expect(await turn(box, ['--attach', 'my notes.txt', '--attach', 'shot.png', 'Look'])).toMatchObject({ code: 0 })
    expect(box.model.requests[0].prompt).toContain('name="my notes.txt">\n笔记')
    expect(images()).toBe(1)
    await turn(box, ['--resume', '--attach', 'shot.png', 'And this'])
    expect(images()).toBe(2)

    box.model.script = () =>
      images() > 2 ? { error: { status: 400, message: 'Too many images.' } } : { text: 'Fine.' }
    expect(await turn(box, ['--resume', '--attach', 'shot.png', 'A third'])).toMatchObject({ code: 1 })
    expect(await turn(box, ['--resume', 'Never mind'])).toMatchObject({ code: 0 })

    // Cline sends only the oldest 6 MiB of images, so older ones have to make room.
    const large = [1, 2].map((fill) => Buffer.concat([Buffer.from(PNG, 'base64'), Buffer.alloc(3_500_000, fill)]))
    box.model.script = () => ({ text: 'Fine.' })
    for (const image of large) {
      box.write('large.png', image)
      expect(await turn(box, ['--resume', '--attach', 'large.png', 'Larger'])).toMatchObject({ code: 0 })
    }
    const { raw } = box.model.requests.at(-1)
    expect(large.map((image) => raw.includes(image.toString('base64')))).toEqual([false, true])
  })

  it('refuses what no model would get', async () => {
    const box = await sandbox()
    box.write('a.pdf', '%PDF-1.7\n')
    box.write('big.txt', 'x'.repeat(3 << 20))
    for (const [file, why] of [
      ['a.pdf', 'neither UTF-8 text'],
      ['big.txt', 'limit for text'],
      ['none.png', 'does not exist'],
      ['.oo', 'not a file'],
    ]) {
      expect(await turn(box, ['--attach', file, 'Look'])).toMatchObject({
        code: 2,
        sessionId: null,
        error: { message: expect.stringContaining(why) },
      })
    }
  })

  it('refuses more than a prompt can hold', () => {
    const files = (count: number, data: Buffer) => Array(count).fill({ name: 'a', data: data.toString('base64') })
    const image = Buffer.concat([Buffer.from(PNG, 'base64')], 3 << 20)
    expect(checkUploads([...files(2, image), ...files(4, Buffer.alloc(2 << 20, 'x'))])).toHaveLength(6)
    expect(() => checkUploads(files(3, image))).toThrow('over 6 MiB of attached images')
    expect(() => checkUploads(files(5, Buffer.alloc(2 << 20, 'x')))).toThrow('over 8 MiB of attached text')
  })

  it('refuses an image that Cline would leave out for a text-only model', async () => {
    const box = await sandbox({
      cline: { provider: 'openrouter', credentialEnv: ['OPENROUTER_API_KEY'], model: 'openai/gpt-oss-120b' },
      env: { OPENROUTER_API_KEY: 'made-up-key' },
    })
    box.write('shot.png', Buffer.from(PNG, 'base64'))
    expect(await turn(box, ['--attach', 'shot.png', 'Look'])).toMatchObject({
      code: 2,
      error: { code: 'attachment_refused' },
    })
    expect(box.model.requests).toEqual([])
  })
})

it('lets @file bring in an ordinary file, but not a denied or a secret one', async () => {
  const box = await sandbox({ config: { permissions: { deny: ['Read(private/**)'] } } })
  for (const path of ['open.txt', 'private/plan.txt', '.env']) box.write(path, `contents-of-${path}`)
  const { stderr } = await turn(box, ['Compare @open.txt, @private/plan.txt and @.env'])
  expect(box.model.requests[0].raw.match(/contents-of-[\w./]+/g)).toEqual(['contents-of-open.txt'])
  expect(stderr).toContain('private/plan.txt, .env')
})
