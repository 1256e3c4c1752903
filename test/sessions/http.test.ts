import { once } from 'node:events'
import { request } from 'node:http'
import { describe, expect, it } from 'vitest'
import { socketPath } from '../../src/platform/socket.js'
import { BUILD_HEADER, ROUTES } from '../../src/protocol/routes.js'
import { Transcript } from '../../src/protocol/transcript.js'
import { KEY, runCommands, sandbox, steps } from '../support/index.js'
import { inBackground, isAlive, statusOf, turn } from '../support/inspect.js'

async function send(box, path, { body = undefined, ...options } = {}) {
  const outgoing = request({ socketPath: await socketPath(box.home), path, agent: false, ...options }).on(
    'error',
    () => {},
  )
  return (await once(outgoing.end(body), 'response'))[0].setEncoding('utf8')
}

async function answer(box, path, options?) {
  const response = await send(box, path, options)
  return { status: response.statusCode, ...JSON.parse((await response.toArray()).join('')) }
}

describe('the HTTP API', () => {
  it('describes every route, and resumes a stream from Last-Event-ID', async () => {
    const box = await sandbox()
    const { sessionId } = await turn(box, ['hello'])
    const { openapi, paths } = await answer(box, '/api/openapi.json')
    expect(openapi).toBe('3.1.0')
    expect(
      Object.values(paths)
        .flatMap(Object.values)
        .map(({ operationId }) => operationId)
        .sort(),
    ).toEqual(Object.keys(ROUTES).sort())
    expect(paths['/api/sessions'].get.responses[200].content['application/json'].schema.items.required).toContain(
      'nativeSessionId',
    )

    let text = ''
    for await (const piece of await send(box, `/api/sessions/${sessionId}/events?after=0`, {
      headers: { 'last-event-id': '1' },
    })) {
      text += piece
      if (text.includes('turn.ended')) break
    }
    expect(text.match(/^id: \d+/gm)).toEqual(['id: 2', 'id: 3'])
  })

  it("pages a log backwards, with each MCP server's status on the last page", async () => {
    const box = await sandbox({ config: { mcpServers: { broken: { command: 'false' } } } })
    const { sessionId: session } = await turn(box, ['one'])
    await turn(box, ['--resume', session, 'two'])
    const last = await box.api.readEvents({ session, limit: 2 })
    expect(last.events.map(({ type }) => type)).toEqual(['mcp', 'turn.started', 'text', 'turn.ended'])
    const before = await box.api.readEvents({ session, before: last.earlier })
    const whole = await box.api.readEvents({ session })
    expect(new Transcript([...before.events, ...last.events]).items).toEqual(new Transcript(whole.events).items)
  })

  it('refuses bad requests by their cause, without repeating them', async () => {
    const box = await sandbox()
    await box.run(['list'])
    const post = (body, headers = {}) => answer(box, '/api/sessions', { method: 'POST', body, headers })
    expect(await answer(box, '/api/sessions/none/events')).toMatchObject({
      status: 404,
      error: { code: 'session_not_found' },
    })
    expect(await answer(box, '/api/sessions?limit=many')).toMatchObject({
      status: 400,
      error: { message: expect.stringContaining('limit') },
    })
    expect(await post('', { 'content-length': 49 << 20 })).toMatchObject({ status: 413 })
    for (const body of [`{"env": {"K": "${KEY}"}, "cwd": 5}`, `{"env": ${KEY}`]) {
      const reply = await post(body)
      expect(reply.status).toBe(400)
      expect(JSON.stringify(reply)).not.toContain(KEY.slice(0, 8))
    }
  })

  it('steps aside for a newer build, but not in the middle of a turn or of a job', async () => {
    const box = await sandbox({ script: steps(runCommands('sleep 600 &'), { hang: true }) })
    const session = await inBackground(box, '--yolo', 'work')
    await expect.poll(() => box.model.requests).toHaveLength(2)
    const { pid } = await box.api.serverStatus({})
    const newer = { headers: { [BUILD_HEADER]: Number.MAX_SAFE_INTEGER } }
    expect(await answer(box, '/api/demo', { ...newer, method: 'POST' })).toMatchObject({
      error: { code: 'server_outdated' },
    })
    await box.api.cancelTurn({ session })
    await expect.poll(() => statusOf(box, session)).toBe('idle')
    expect(await answer(box, '/api/sessions', newer)).toMatchObject({ status: 200, 0: { jobs: 1 } })
    await box.run(['stop', session])
    expect(await answer(box, '/api/sessions', newer)).toMatchObject({ status: 503 })
    await expect.poll(() => isAlive(pid)).toBe(false)
    expect(await box.json(['list', '--json'])).toHaveLength(1)
  })
})
