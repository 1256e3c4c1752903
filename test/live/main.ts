// npm run test:live -- [provider[=model]]...
// A short real session with each provider whose key is exported. It costs a few cents of that account's money.
import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { PROVIDERS, type ProviderName } from '../../src/config/providers.js'
import { clineBinary } from '../support/cline-cache.js'
import { turn } from '../support/inspect.js'
import { createSandbox } from '../support/sandbox.js'

const NETWORK = ['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY', 'NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE']
/** Their keys go by another provider's name, so a key alone does not choose them. */
const ONLY_BY_NAME = ['openai-compatible', 'vertex', 'cline-pass']

const keyOf = (provider: string) => PROVIDERS[provider]?.keyVariables.find((name) => process.env[name])

async function check(provider: ProviderName, model: string | undefined): Promise<string> {
  const key = keyOf(provider)
  const cline = {
    ...{ provider, model, credentialEnv: key ? [key] : [] },
    baseUrl: process.env[`LIVE_${provider.toUpperCase().replace('-', '_')}_URL`],
    authMethod: PROVIDERS[provider].cloudVariables && 'none',
  }
  const passed = [...NETWORK, ...NETWORK.map((name) => name.toLowerCase()), ...cline.credentialEnv]
  const box = await createSandbox({ cline, env: Object.fromEntries(passed.map((name) => [name, process.env[name]])) })
  const ask = async (...args: string[]) => {
    const result = await turn(box, ['--timeout', '300', '--max-requests', '8', ...args])
    assert.equal(result.status, 'completed', `${result.error?.message} ${result.error?.hint ?? ''}`)
    assert.ok(result.usage?.inputTokens > 0 && result.usage.outputTokens > 0, 'No tokens were counted.')
    return result
  }
  try {
    const [first, second] = [1, 2].map(() => randomBytes(4).toString('hex'))
    box.write('first.txt', `The code is ${first}.\n`)
    box.write('second.txt', `The code is ${second}.\n`)
    const { sessionId, text } = await ask('Read first.txt, and tell me its code.')
    assert.ok(text.includes(first), `The model did not read the file: ${text}`)

    // A new process has to send the first turn's reasoning back as the provider signed it.
    await box.run(['server', 'stop'])
    const resumed = await ask('--resume', sessionId, 'Read second.txt, and tell me both codes.')
    assert.ok(
      resumed.text.includes(first) && resumed.text.includes(second),
      `The model lost the thread: ${resumed.text}`,
    )
    await box.api.updateSession({ session: sessionId, effort: 'none' })
    await ask('--resume', sessionId, 'Say OK.')

    const { context } = await box.api.getSession({ session: sessionId })
    const { cacheReadTokens, inputTokens } = resumed.usage
    return `window ${context?.window ?? 'unknown'}; after the resume, ${cacheReadTokens} of ${inputTokens} input tokens were cached`
  } finally {
    await box.close()
  }
}

const named = process.argv.slice(2).map((argument) => argument.split(/=(.*)/))
const found = Object.keys(PROVIDERS).filter((provider) => keyOf(provider) && !ONLY_BY_NAME.includes(provider))
const chosen = named.length ? named : found.map((provider) => [provider])
if (chosen.length === 0 || chosen.some(([provider]) => !(provider in PROVIDERS))) {
  console.error(
    "Export a provider's key, such as ANTHROPIC_API_KEY, or name providers: npm run test:live -- [provider[=model]]...",
  )
  process.exit(2)
}
clineBinary()
for (const [provider, model] of chosen) {
  if (!model && PROVIDERS[provider].anyModel) {
    console.log(`${provider}: skipped, since it has no default model. Name one: npm run test:live -- ${provider}=MODEL`)
    continue
  }
  try {
    console.log(`${provider}: passed (${await check(provider, model)})`)
  } catch (error) {
    console.log(`${provider}: FAILED. ${error.message}`)
    process.exitCode = 1
  }
}
