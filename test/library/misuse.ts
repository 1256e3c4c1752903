// For check-packed-types.sh: were the shipped types to decay into `any`, these mistakes would compile.
import { connect } from 'oneworks-cline'

// @ts-expect-error: not a mode
const session = await connect().create({ permissionMode: 'everything' })
for await (const event of session.prompt('Hello')) {
  // @ts-expect-error: not every event has text
  console.log(event.text)
}
// @ts-expect-error: not an answer
session.prompt('Hello', { onRequest: () => true })
