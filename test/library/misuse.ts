// For check-packed-types.sh: were the shipped types to decay into `any`, these mistakes would compile.
import { connect, type HookPlugin } from 'oneworks-cline'

// @ts-expect-error: not a mode
const session = await connect().create({ permissionMode: 'everything' })
for await (const event of session.prompt('Hello')) {
  // @ts-expect-error: not every event has text
  console.log(event.text)
}
// @ts-expect-error: not an answer
session.prompt('Hello', { onRequest: () => true })
export const plugin: HookPlugin = {
  // @ts-expect-error: only the events of a tool name one
  Stop: (_, input, next) => (input.toolName ? undefined : next()),
}
