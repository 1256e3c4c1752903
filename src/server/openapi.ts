import * as z from 'zod'
import { VERSION } from '../platform/installation.js'
import { OPERATIONS } from '../protocol/operations.js'
import { type OperationName, ROUTES, type Route } from '../protocol/routes.js'
import { Problem } from '../protocol/values.js'

export function openApiDocument(): object {
  const paths: Record<string, Record<string, object>> = {}
  for (const [name, route] of Object.entries<Route>(ROUTES) as [OperationName, Route][]) {
    const path = `/api${route.path.replace(/:(\w+)/g, '{$1}')}`
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: describe(name, route) }
  }
  return {
    openapi: '3.1.0',
    info: {
      title: 'oneworks-cline',
      version: VERSION,
      description: 'Over TCP every route needs the bearer token; over the socket, none does.',
    },
    security: [{ token: [] }],
    components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
    paths,
  }
}

function describe(name: OperationName, route: Route): object {
  const { summary, input, output } = OPERATIONS[name]
  const { properties = {}, required = [] } = schemaOf(input)
  const hasBody = route.method === 'POST' || route.method === 'PATCH'
  const inPath = (field: string): boolean => route.path.split('/').includes(`:${field}`)
  const fields = Object.entries(properties)
  const body = {
    type: 'object',
    properties: Object.fromEntries(fields.filter(([field]) => !inPath(field))),
    required: required.filter((field) => !inPath(field)),
  }
  return {
    operationId: name,
    summary,
    parameters: fields
      .filter(([field]) => inPath(field) || !hasBody)
      .map(([field, schema]) => ({
        name: field,
        in: inPath(field) ? 'path' : 'query',
        required: required.includes(field),
        schema,
      })),
    ...(hasBody ? { requestBody: { content: { 'application/json': { schema: body } } } } : {}),
    responses: {
      200: {
        description: route.stream ? 'Events whose data has this schema, then one named `end` or `problem`.' : 'Done.',
        content: { [route.stream ? 'text/event-stream' : 'application/json']: { schema: schemaOf(output) } },
      },
      default: {
        description: 'A problem.',
        content: { 'application/json': { schema: schemaOf(z.object({ error: Problem })) } },
      },
    },
  }
}

/** As input, objects are open: a client must not fail on a field that a later release adds. */
function schemaOf(type: z.ZodType): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...schema } = z.toJSONSchema(type, { io: 'input' })
  return schema
}
