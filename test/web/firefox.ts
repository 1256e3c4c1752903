import { spawn } from 'node:child_process'
import { on, once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { WebSocket } from 'undici'
import { expect, onTestFinished } from 'vitest'
import { findProgram } from './chromium.js'

export const FIREFOX = process.env.FIREFOX_PATH || findProgram('firefox-esr', 'firefox')

/**
 * A stock Firefox, driven over WebDriver BiDi. Playwright's driver sends commands that the ESR does not know. Whatever
 * Firefox fetches by itself goes to the sandbox's refusing proxy.
 */
export async function openFirefox(box: { root: string; env: Record<string, string | undefined> }) {
  const profile = join(box.root, 'firefox')
  const { hostname, port } = new URL(box.env.HTTPS_PROXY)
  const proxy = { type: 1, http: hostname, http_port: Number(port), ssl: hostname, ssl_port: Number(port) }
  const preferences = Object.entries({ ...proxy, allow_bypass: false, failover_direct: false }).map(
    ([key, value]) => `user_pref("network.proxy.${key}", ${JSON.stringify(value)});`,
  )
  mkdirSync(profile)
  writeFileSync(join(profile, 'user.js'), preferences.join('\n'))
  const args = ['--headless', '--no-remote', '--profile', profile, '--remote-debugging-port', '0']
  const browser = spawn(FIREFOX, args, { env: box.env, stdio: ['ignore', 'ignore', 'pipe'] })
  const exited = once(browser, 'exit')
  onTestFinished(async () => {
    browser.kill()
    await exited
  })
  let log = ''
  for await (const [chunk] of on(browser.stderr, 'data')) {
    log += chunk
    if (/ws:\/\/\S+\s/.test(log)) break
  }
  const socket = new WebSocket(`${/ws:\/\/\S+/.exec(log)[0]}/session`)
  await once(socket, 'open')

  const faults: string[] = []
  const waiting = []
  socket.addEventListener('message', ({ data }) => {
    const { id, type, result, message, params } = JSON.parse(data)
    if (type === 'event' && params.level === 'error') faults.push(params.text)
    if (type === 'success') waiting[id].resolve(result)
    if (type === 'error') waiting[id].reject(new Error(message))
  })
  const call = (method: string, params: object) =>
    new Promise((resolve, reject) =>
      socket.send(JSON.stringify({ id: waiting.push({ resolve, reject }) - 1, method, params })),
    )
  await call('session.new', { capabilities: {} })
  await call('session.subscribe', { events: ['log.entryAdded'] })
  const { context } = await call('browsingContext.create', { type: 'tab' })
  await call('browsingContext.setViewport', { context, viewport: { width: 1280, height: 800 } })

  const run = async (expression: string) =>
    (await call('script.evaluate', { expression, target: { context }, awaitPromise: true })).result
  const find = async (selector: string, text = '') => {
    const all = `[...document.querySelectorAll(${JSON.stringify(selector)})]`
    const search = () => run(`${all}.find((each) => each.textContent.includes(${JSON.stringify(text)}))`)
    await expect.poll(async () => (await search()).type, { message: `${selector} ${text}` }).toBe('node')
    return search()
  }
  const perform = (type: string, actions: object[]) =>
    call('input.performActions', { context, actions: [{ id: type, type, actions }] })
  return {
    faults,
    find,
    goto: (url: string) => call('browsingContext.navigate', { context, url, wait: 'complete' }),
    reload: () => call('browsingContext.reload', { context, wait: 'complete' }),
    value: async (expression: string) => (await run(expression)).value,
    type: (text: string) =>
      perform(
        'key',
        [...text].flatMap((value) => ['keyDown', 'keyUp'].map((type) => ({ type, value }))),
      ),
    async click(selector: string, text?: string) {
      const origin = { type: 'element', element: { sharedId: (await find(selector, text)).sharedId } }
      const press = ['pointerDown', 'pointerUp'].map((type) => ({ type, button: 0 }))
      await perform('pointer', [{ type: 'pointerMove', x: 0, y: 0, origin }, ...press])
    },
    screenshot: async (path: string) =>
      writeFileSync(path, (await call('browsingContext.captureScreenshot', { context })).data, 'base64'),
  }
}
