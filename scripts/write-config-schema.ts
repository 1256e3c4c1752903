// Writes dist/config.schema.json, for editors, from the schema that validates the config.
import { mkdirSync, writeFileSync } from 'node:fs'
import { configJsonSchema } from '../src/config/keys.js'

mkdirSync('dist', { recursive: true })
writeFileSync('dist/config.schema.json', `${JSON.stringify(configJsonSchema(), null, 2)}\n`)
