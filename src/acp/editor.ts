import { randomUUID } from 'node:crypto'
import type * as acp from '@agentclientprotocol/sdk'
import type { Answer, Request } from '../protocol/events.js'
import type { Trust } from '../protocol/values.js'
import { type Approval, approvalChoices, denial, offeredRules } from '../protocol/view/approval-choices.js'
import { fenced, textContent } from './tool-calls.js'

type Option<T> = { id: string; name: string; kind: acp.PermissionOptionKind; value: T }
type Question = Extract<Request, { kind: 'question' }>

/** What one session says to the editor, and asks of the person there. An undefined answer means that they cancelled. */
export class Editor {
  constructor(
    private readonly client: acp.AgentContext,
    readonly capabilities: acp.ClientCapabilities,
    private readonly sessionId: string,
  ) {}

  async send(updates: acp.SessionUpdate | acp.SessionUpdate[]): Promise<void> {
    for (const update of [updates].flat())
      await this.client.notify('session/update', { sessionId: this.sessionId, update })
  }

  /** `shown` is the call as the editor has it already. A sub-agent's call is not shown until it asks. */
  approve(request: Approval, call: acp.ToolCall, shown: boolean, closed: AbortSignal): Promise<Answer | undefined> {
    const rules = offeredRules(request).join(', ')
    const options = approvalChoices(request).map(({ id, label, answer }): Option<Answer> => {
      const kind = id === 'once' ? 'allow_once' : id === 'deny' ? 'reject_once' : 'allow_always'
      return { id, kind, name: answer.scope === 'once' ? label : `${label}: ${rules}`, value: answer }
    })
    const remedy =
      request.sandboxRemedy && `Commands ask because the sandbox does not work here. ${request.sandboxRemedy}`
    const why = [request.reason, remedy].flatMap((text) => (text ? textContent(text) : []))
    const title = request.agent ? `Sub-agent ${request.agent}: ${call.title}` : call.title
    const toolCall = { ...call, title, content: [...(call.content ?? []), ...why] }
    return shown ? this.#choose(toolCall, options, closed) : this.#chooseOnCard(toolCall, options, closed)
  }

  /** A form has room for the person's own words. An editor without forms shows the options as a permission request. */
  async ask(request: Question, closed: AbortSignal): Promise<Answer | undefined> {
    if (this.capabilities.elicitation?.form) return this.#askInForm(request, closed)
    const options: Option<Answer>[] = [
      ...request.options.map(
        (text, index): Option<Answer> => ({ id: `${index + 1}`, name: text, kind: 'allow_once', value: { text } }),
      ),
      {
        id: 'other',
        name: 'Something else: I will say it in a message',
        kind: 'reject_once',
        value: denial('None of these fits. End your turn now: the user will answer in their next message.'),
      },
    ]
    return this.#chooseOnCard({ title: request.question }, options, closed)
  }

  signIn({ methods }: Extract<Request, { kind: 'sign-in' }>, closed: AbortSignal): Promise<Answer | undefined> {
    const options: Option<Answer | undefined>[] = [
      ...methods.map(({ id, name }): Option<Answer> => ({ id, name, kind: 'allow_once', value: { methodId: id } })),
      { id: 'cancel', name: 'Not now', kind: 'reject_once', value: undefined },
    ]
    return this.#chooseOnCard({ title: 'How should Cline sign in?' }, options, closed)
  }

  trust({ items }: Trust, closed: AbortSignal): Promise<boolean | undefined> {
    const lines = items.filter(({ agreed }) => !agreed).map(({ file, reason }) => `${file}: ${reason}`)
    const changed = items.some((item) => item.agreed || item.changed)
    const title = changed ? 'This project has changed since you trusted it' : 'This project asks for your trust'
    const options: Option<boolean>[] = [
      { id: 'trust', name: 'Trust this project', kind: 'allow_always', value: true },
      { id: 'deny', name: 'Do not trust it', kind: 'reject_once', value: false },
    ]
    return this.#chooseOnCard({ title, content: [textContent(fenced(lines.join('\n')))] }, options, closed)
  }

  async #askInForm({ question, options }: Question, closed: AbortSignal): Promise<Answer | undefined> {
    const properties = {
      ...(options.length > 0 && { choice: { type: 'string', title: 'Choose one', enum: options } }),
      answer: { type: 'string', title: options.length ? 'Or answer in your own words' : 'Your answer' },
    }
    const response = await this.client.request(
      'elicitation/create',
      { mode: 'form', sessionId: this.sessionId, message: question, requestedSchema: { type: 'object', properties } },
      { cancellationSignal: closed, stopWaitingOnCancel: true },
    )
    const content = (response.action === 'accept' && response.content) as Record<string, unknown> | undefined
    const text = [content?.choice, content?.answer].filter((part) => typeof part === 'string' && part.trim()).join('\n')
    return text ? { text } : denial()
  }

  /** A permission request has to be about a tool call, so one is shown for as long as it is open. */
  async #chooseOnCard<T>(
    card: Omit<acp.ToolCall, 'toolCallId'>,
    options: Option<T>[],
    closed: AbortSignal,
  ): Promise<T | undefined> {
    const toolCall: acp.ToolCall = { kind: 'other', ...card, toolCallId: randomUUID(), status: 'pending' }
    await this.send({ sessionUpdate: 'tool_call', ...toolCall })
    let value: T | undefined
    try {
      value = await this.#choose(toolCall, options, closed)
      return value
    } finally {
      const agreed = options.find((option) => option.value === value)?.kind.startsWith('allow')
      await this.send({
        sessionUpdate: 'tool_call_update',
        toolCallId: toolCall.toolCallId,
        status: agreed ? 'completed' : 'failed',
      })
    }
  }

  async #choose<T>(toolCall: acp.ToolCall, options: Option<T>[], closed: AbortSignal): Promise<T | undefined> {
    const { outcome }: acp.RequestPermissionResponse = await this.client.request(
      'session/request_permission',
      {
        sessionId: this.sessionId,
        toolCall,
        options: options.map(({ id, name, kind }) => ({ optionId: id, name, kind })),
      },
      { cancellationSignal: closed, stopWaitingOnCancel: true },
    )
    return outcome.outcome === 'selected' ? options.find(({ id }) => id === outcome.optionId)?.value : undefined
  }
}
