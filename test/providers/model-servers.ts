import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFinished } from 'vitest'
import { listen } from '../../src/platform/loopback.js'
import { startRefusingProxy } from '../../src/scripted-model/refusing-proxy.js'
import { tinyModel } from './tiny-model.js'

const PROGRAMS = {
  'llama-server': resolve('.cache/llama.cpp/bin/llama-server'),
  ollama: resolve('.cache/ollama/bin/ollama'),
}

/** The model's id on both servers. A token is a byte, so Cline's own prompt and tools take about 12,000. */
export const TINY = 'tiny'

type Options = { window: number; reply?: string }

/** For `skipIf`. It says what is skipped, and how to get it. */
export function isMissing(server: keyof typeof PROGRAMS): boolean {
  if (existsSync(PROGRAMS[server])) return false
  process.stderr.write(`Skipping the tests against real ${server}. Install it with .ci/model-servers.\n`)
  return true
}

/** A reply that llama-server's parser turns into a tool call. */
export const toolCallText = (name: string, input: unknown) =>
  `<tool_call>\n{"name": "${name}", "arguments": ${JSON.stringify(input)}}\n</tool_call>`

/** Real llama-server until the test ends. Returns its `baseUrl`. */
export async function startLlamaServer(options: Options) {
  const { url, run } = await prepare(options)
  const flags = ['--model', 'tiny.gguf', '--alias', TINY, '--jinja', '--parallel', '1', '--threads', '1']
  await run(
    PROGRAMS['llama-server'],
    [...flags, '--ctx-size', String(options.window), '--port', new URL(url).port],
    '/health',
  )
  return `${url}/v1`
}

/** Real Ollama until the test ends. Returns its `baseUrl`. */
export async function startOllama(options: Options) {
  const { url, run, cwd, env } = await prepare(options)
  await run(PROGRAMS.ollama, ['serve'], '/api/version')
  const template =
    '{{ if .Tools }}{{ .Tools }}{{ end }}{{ range .Messages }}{{ .Role }}: {{ .Content }}\n{{ end }}assistant: '
  writeFileSync(join(cwd, 'Modelfile'), `FROM ./tiny.gguf\nTEMPLATE """${template}"""\nPARAMETER num_thread 1\n`)
  await promisify(execFile)(PROGRAMS.ollama, ['create', TINY], { cwd, env })
  return url
}

async function prepare({ window, reply = 'Ready.' }: Options) {
  const cwd = mkdtempSync(join(tmpdir(), 'ow-model-'))
  writeFileSync(join(cwd, 'tiny.gguf'), tinyModel(reply, window))
  // Ollama calls its maker's host as it starts.
  const proxy = await startRefusingProxy()
  const { url, close } = await listen(createServer())
  await close()
  const env = { PATH: process.env.PATH, HOME: cwd, OLLAMA_HOST: url, ...proxy.env }

  const run = async (program: string, args: string[], readyPath: string) => {
    const child = spawn(program, args, { cwd, env, stdio: 'ignore', detached: true })
    const exited = once(child, 'exit')
    onTestFinished(async () => {
      // Its group has Ollama's runner too.
      if (child.exitCode === null) process.kill(-child.pid, 'SIGKILL')
      await Promise.all([exited, proxy.close()])
      rmSync(cwd, { recursive: true, force: true, maxRetries: 3 })
    })
    await expect.poll(async () => (await fetch(url + readyPath)).status, { timeout: 60_000, interval: 100 }).toBe(200)
  }
  return { url, run, cwd, env }
}
