import { createServer } from 'node:http'
import { expect, it, onTestFinished } from 'vitest'
import { listen } from '../../src/platform/loopback.js'
import { BIN } from '../support/cline-cache.js'
import { deferred } from '../support/deferred.js'
import { callTool, KEYS, runCommands, sandbox, steps, terminal } from '../support/index.js'
import { eventsOf, isAlive } from '../support/inspect.js'

it('--print asks at a terminal, and neither a key typed ahead nor a sentence approves', async () => {
  const gate = deferred<void>()
  const replies = steps(
    runCommands('touch first'),
    runCommands('touch second'),
    callTool('ask_question', { question: 'Which colour?', options: ['Red', 'Blue'] }),
    runCommands('mkdir third'),
    runCommands('mkdir fourth'),
    runCommands('touch fifth'),
  )
  const box = await sandbox({ script: (request) => gate.promise.then(() => replies(request)) })
  const screen = terminal(box, ['-p', 'Go'], { rows: 100 })
  const asked = (times) => expect.poll(() => screen.text().split('Choose and press Enter').length - 1).toBe(times)
  await expect.poll(() => box.model.requests.length).toBe(1)
  screen.type('y\r1\r1')
  gate.resolve()
  await asked(1)
  screen.type(`you shouldnt${KEYS.enter}`)
  await asked(2)
  expect(box.model.requests.at(-1).toolResults[0]).toContain('you shouldnt')
  screen.type(`y${KEYS.enter}`)
  await asked(3)
  screen.type(`2${KEYS.enter}`)
  await asked(4)
  expect(box.model.requests.at(-1).toolResults[2]).toContain('Blue')
  screen.type(`e${KEYS.enter}`)
  await screen.waitFor('Rule: Bash(')
  screen.type(`\x15Bash(mkdir:*)${KEYS.enter}`)
  await asked(5)
  screen.type(`2${KEYS.enter}`)
  await asked(6)
  screen.type(KEYS.ctrlC)
  expect(await screen.exited).toBe(130)
  expect(['first', 'second', 'third', 'fourth', 'fifth'].filter(box.exists)).toEqual(['second', 'third', 'fourth'])
})

it('a closed terminal cancels the turn, unless nohup started it', async () => {
  const gate = deferred<string>()
  const box = await sandbox({ script: async () => ({ text: await gate.promise }) })
  const plain = terminal(box, ['-p', '--name', 'plain', 'wait'])
  await expect.poll(() => box.model.requests.length).toBe(1)
  process.kill(plain.pid, 'SIGHUP')
  await expect.poll(() => eventsOf(box, 'plain', 'turn.ended')).toMatchObject([{ status: 'cancelled' }])

  const line = 'nohup "$0" "$1" -p wait > out.txt & echo $! > pid.txt; wait'
  const shell = terminal(box, ['-c', line, process.execPath, BIN], { program: 'sh' })
  await expect.poll(() => box.model.requests.length).toBe(2)
  process.kill(-shell.pid, 'SIGHUP')
  await shell.exited
  gate.resolve('Survived.')
  await expect.poll(() => isAlive(Number(box.read('pid.txt')))).toBe(false)
  expect(box.read('out.txt')).toContain('Survived.\n')
})

it("shows a command's output on stderr while it runs, with no escape", async () => {
  const command =
    "printf '\\033[32mfirst\\033[0m\\033]0;title\\007\\n'; until [ -e go ]; do sleep 0.05; done; printf last"
  const box = await sandbox({ script: steps(runCommands(command), runCommands('echo $((6 * 7))')) })
  const { child, output, done } = box.start(['-p', '--yolo', 'Run'])
  child.stdin.end()
  await expect.poll(() => output.stderr).toContain('  │ first\n')
  box.write('go', '')
  const { stdout, stderr } = await done
  expect([stdout, stderr.match(/│ (first|last|42)$/gm)]).toEqual(['Done.\n', ['│ first', '│ last', '│ 42']])
})

it('prints a reply that broke off and was retried only once', async () => {
  let requests = 0
  const provider = await listen(
    createServer((request, response) => {
      if (request.resume().method !== 'POST') return void response.writeHead(404).end('{}')
      const send = (choice) => response.write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`)
      response.writeHead(200, { 'content-type': 'text/event-stream' })
      send({ delta: { role: 'assistant', content: 'The total is 1' } })
      if (++requests === 1) return void setTimeout(() => response.end(), 300)
      send({ delta: { content: '25.' }, finish_reason: 'stop' })
      response.end('data: [DONE]\n\n')
    }),
  )
  onTestFinished(provider.close)
  const box = await sandbox({ cline: { baseUrl: `${provider.url}/v1` } })
  expect(await box.run(['-p', 'Add it up'])).toMatchObject({ code: 0, stdout: 'The total is 125.\n' })
  expect(requests).toBe(2)
})

it('reads stdin that has a byte order mark, refuses other encodings, and reads no file that piped text mentions', async () => {
  const box = await sandbox()
  box.write('typed.txt', 'the typed heron')
  box.write('piped.txt', 'the piped otter')
  const refused = (cause) => ({ code: 2, stderr: expect.stringContaining(cause) })
  expect(await box.run(['-p'], { input: Buffer.from('café', 'latin1') })).toMatchObject(refused('another encoding'))
  expect(await box.run(['-p'], { input: Buffer.from('hello', 'utf16le') })).toMatchObject(refused('zero bytes'))
  await box.run(['-p', 'See @typed.txt'], { input: Buffer.from('\ufeffżuraw @piped.txt', 'utf16le') })
  const [{ raw }] = box.model.requests
  expect(['żuraw', 'the typed heron', 'the piped otter'].map((text) => raw.includes(text))).toEqual([true, true, false])
})
