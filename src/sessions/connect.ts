import type { AcpAgent } from '../cline/acp/agent.js'
import { AcpConnection } from '../cline/acp/connection.js'
import { knownMethod, loginRequired, signIn } from '../cline/acp/sign-in.js'
import { stageAssets } from '../cline/assets/assets.js'
import { gateError, gateProblem } from '../cline/binary/gate.js'
import type { Binary } from '../cline/binary/locate.js'
import type { Connection } from '../cline/connection.js'
import { FreshConnection, NOT_FOR_PLANNING } from '../cline/fresh/connection.js'
import type { Launch } from '../cline/launch/launch.js'
import { needsSignInChoice } from '../cline/launch/route.js'
import { SUBAGENT_TOOLS } from '../cline/launch/settings-files.js'
import { type ChoiceKind, loginTokens } from '../cline/login-store.js'
import { abortable } from '../platform/abort.js'
import { imagesIn } from '../platform/attachments.js'
import { makePrivateFolder } from '../platform/files.js'
import type { AuthMethod } from '../protocol/events.js'
import { notice } from '../protocol/notice.js'
import { cannot } from './fresh-only.js'
import { Memory } from './memory.js'
import type { Plan } from './plan.js'
import type { Services } from './services.js'
import type { Turn } from './turn.js'

type SetUp = {
  services: Services
  sessionId: string
  plan: Plan
  binary: Binary
  turn: Turn
  outfit: { home: string; mcp: object; subagents: boolean }
  /** Waits for something that is starting, and has it closed with the session even if the turn is cancelled first. */
  own<T>(starting: Promise<T>, close: (started: T) => unknown): Promise<T>
  onProcess(process: { pid: number | null }): void
}
type Connected = { launch: Launch; connection: Connection }

export async function connectAcp(setUp: SetUp): Promise<Connected> {
  const { services, sessionId, plan, binary, turn, outfit } = setUp
  const { route } = plan.launch
  const agent = await passGate(setUp, services.spares.take(plan, binary))
  const provider = route.via === 'login' ? await signInFor(setUp, agent, 'login') : route.provider.clineId
  if (route.via !== 'login' && needsSignInChoice(route)) await signInBesideCloud(setUp, agent)
  stageAssets(plan.assets, agent.launch.clineDir)
  agent.launch.fit({ ...outfit, disabledTools: outfit.subagents ? [] : SUBAGENT_TOOLS })

  const memory = new Memory(services, sessionId)
  memory.dropUnansweredImages()
  const images = imagesIn(turn.submission.attachments)
  if (images.length) memory.addImages(turn.submission.turnId, images)
  const connection = await abortable(AcpConnection.open(agent, memory.idToLoad(), provider), turn.signal)
  services.store.sessions.update(sessionId, { nativeSessionId: connection.nativeSessionId })
  return { launch: agent.launch, connection }
}

export async function connectFresh(setUp: SetUp, reason: string): Promise<Connected> {
  const { services, sessionId, plan, binary, turn, outfit, own } = setUp
  const { route } = plan.launch
  if (imagesIn(turn.submission.attachments).length) throw cannot(reason, 'send an image')
  const kind = route.via === 'login' ? 'login' : 'cloud'
  const method = knownMethod(services.layout, kind, plan.settings)
  const signedIn = method === 'none' || (method !== undefined && loginTokens(services.layout).length > 0)
  if (needsSignInChoice(route) && !signedIn) throw loginRequired(kind)
  services.store.sessions.update(sessionId, { freshOnly: reason })
  turn.record(
    notice('warning', 'fresh_only', `This session is fresh-only: it takes one prompt and cannot be resumed. ${reason}`),
  )

  // Cline names such a session itself and never loads it, so its files go with the session's home.
  const nativeFolder = makePrivateFolder(`${outfit.home}/.cline-sessions`)
  const launch = await own(
    services.spares.prepare({ ...plan, launch: { ...plan.launch, nativeFolder } }, binary),
    (started) => started.dispose(),
  )
  await launch.furnish()
  const planning = turn.submission.options.permissionMode === 'plan'
  stageAssets(plan.assets, launch.clineDir)
  launch.fit({ ...outfit, disabledTools: planning ? NOT_FOR_PLANNING : [] })
  const provider = route.via === 'login' ? (method ?? '') : route.provider.clineId
  return { launch, connection: new FreshConnection(launch, provider, planning ? '--plan' : '--yolo') }
}

async function passGate(
  { services, binary, turn, own, onProcess }: SetUp,
  starting: Promise<AcpAgent>,
): Promise<AcpAgent> {
  const agent = await own(starting, discard)
  onProcess(agent.process)
  const reason = gateProblem(binary, await abortable(agent.handshake, turn.signal), services.layout)
  if (reason) throw gateError(reason)
  return agent
}

/** The login happens in a process of its own. The one that talks to the cloud provider never sees the login file. */
async function signInBesideCloud(setUp: SetUp, agent: AcpAgent): Promise<void> {
  const { services, plan, binary } = setUp
  if (knownMethod(services.layout, 'cloud', plan.settings) === 'none') {
    await signInFor(setUp, agent, 'cloud')
    return
  }
  const loginPlan: Plan = { ...plan, launch: { ...plan.launch, route: { via: 'login' } } }
  const loginAgent = await passGate(setUp, services.spares.start(loginPlan, binary))
  await signInFor(setUp, loginAgent, 'cloud')
  await discard(loginAgent)
}

async function signInFor({ services, plan, turn }: SetUp, agent: AcpAgent, kind: ChoiceKind): Promise<string> {
  const { layout, secrets } = services
  const choose = async (methods: AuthMethod[]): Promise<string> => {
    const answer = await turn.requests.ask({ kind: 'sign-in', methods })
    turn.signal.throwIfAborted()
    return answer && 'methodId' in answer ? answer.methodId : ''
  }
  turn.stage = 'authenticating'
  const methodId = await signIn(agent, {
    layout,
    kind,
    methodId: knownMethod(layout, kind, plan.settings),
    only: kind === 'login' && !plan.settings.authMethod ? plan.settings.provider : undefined,
    timeoutMs: plan.settings.authTimeoutMs,
    choose: turn.submission.unattended ? undefined : choose,
    onProgress: (event) => turn.record(event),
    signal: turn.signal,
  })
  turn.stage = undefined
  secrets.add(loginTokens(layout))
  return methodId
}

async function discard(agent: AcpAgent): Promise<void> {
  await agent.close(true)
  await agent.launch.dispose()
}
