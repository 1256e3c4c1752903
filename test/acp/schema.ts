import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { Ajv2020 } from 'ajv/dist/2020.js'

const file = createRequire(import.meta.url).resolve('@agentclientprotocol/sdk/schema/v1/schema.json')
const schema = JSON.parse(readFileSync(file, 'utf8'))
const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(schema, 'acp')

/**
 * What is wrong with the lines that an agent wrote, by ACP's published schema. As a whole the schema lets any message
 * pass for an extension, so each is checked against the definition for its own method. `sent` is the client's side.
 */
export function schemaFaults(written: string, sent: string): string[] {
  const parse = (text: string) => text.split('\n').flatMap((line) => (line ? JSON.parse(line) : []))
  const requests = parse(sent).filter(({ method }) => method)
  return parse(written).flatMap((message) => {
    const method = message.method ?? requests.find(({ id }) => id === message.id)?.method
    const kind = !message.method ? 'Response' : 'id' in message ? 'Request' : 'Notification'
    const name = message.error
      ? 'Error'
      : Object.keys(schema.$defs).find((key) => schema.$defs[key]['x-method'] === method && key.endsWith(kind))
    const valid =
      name &&
      ajv.validate('acp', message) &&
      ajv.validate(`acp#/$defs/${name}`, message.error ?? message.result ?? message.params)
    return valid ? [] : `${JSON.stringify(message)}: ${name ? ajv.errorsText() : 'unknown method'}`
  })
}
