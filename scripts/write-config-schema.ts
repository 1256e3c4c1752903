// Writes dist/config.schema.json, for editors, from the schema that validates the config.
import { mkdirSync, writeFileSync } from 'node:fs'
import * as z from 'zod'
import { Config } from '../src/config/schema.js'

const schema = { title: 'oneworks-cline configuration', ...z.toJSONSchema(Config, { io: 'input', target: 'draft-7' }) }
mkdirSync('dist', { recursive: true })
writeFileSync('dist/config.schema.json', `${JSON.stringify(schema, null, 2)}\n`)
