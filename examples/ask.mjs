// Asks one question about the current project and streams the answer: node ask.mjs "What does this project do?"
import { connect } from 'oneworks-cline'

const oneworks = connect()
const session = await oneworks.create({ permissionMode: 'plan' })
const turn = session.prompt(process.argv[2] ?? 'What does this project do?')
for await (const event of turn) {
  if (event.type === 'text') process.stdout.write(event.text)
}
const { status, error } = await turn
console.log(`\n\n${error?.message ?? `Continue with: oneworks --resume ${session.id}`}`)
process.exitCode = status === 'completed' ? 0 : 1
await oneworks.close()
