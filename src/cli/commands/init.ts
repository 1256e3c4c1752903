import { intro, log, outro, select, text } from '@clack/prompts'
import { stringify } from 'yaml'
import { saveConnection } from '../../config/choose-provider.js'
import { connectionOf } from '../../config/connection.js'
import { sourceOf } from '../../config/edit.js'
import { readLayers } from '../../config/layers.js'
import { configSources } from '../../config/load.js'
import { PROVIDERS } from '../../config/providers.js'
import { type AdapterConfig, BaseUrl } from '../../config/schema.js'
import { harmless } from '../../platform/terminal-text.js'
import { OneworksError, toProblem } from '../../protocol/errors.js'
import { canAsk } from '../output.js'
import { choicesFor, missingKeyVariables } from '../set-up/choices.js'
import { cancelled, tryConnection } from '../set-up/trial.js'
import { login } from './auth.js'
import { offerImport } from './config-import.js'

const ON_STDERR = { output: process.stderr }

/** Asks how to reach a model, tries it, and writes the global config. Throws `cancelled` if the user leaves. */
export async function init(): Promise<void> {
  const { env } = process
  const cwd = process.cwd()
  const { file } = sourceOf(configSources(cwd, env), 'global')
  if (!canAsk()) throw needsTerminal(file)
  const { values, origins } = connectionOf(readLayers(cwd, env))

  intro('Set up oneworks', ON_STDERR)
  const missing = missingKeyVariables(env)
  if (missing.length) log.message(`For more providers, first export one of:\n${missing.join(', ')}`, ON_STDERR)
  let adapter = await choose()
  while (!(await accept(adapter))) adapter = await choose(adapter)

  saveConnection(cwd, env, adapter)
  const override = values.provider ? origins.provider : origins.authMethod
  if (override && override.name !== 'global') {
    log.warn(harmless(`In this project, ${override.document.file} overrides that choice.`), ON_STDERR)
  }
  await offerImport()
  outro(harmless(`Wrote ${file}. It holds no key.`), ON_STDERR)
}

function needsTerminal(file: string): OneworksError {
  const cline = choicesFor(process.env).find(({ value }) => value.credentialEnv)?.value ?? {
    provider: 'anthropic',
    credentialEnv: ['ANTHROPIC_API_KEY'],
  }
  const config = { adapters: { cline } }
  const example = file.endsWith('.json') ? JSON.stringify(config, null, 2) : stringify(config).trimEnd()
  return new OneworksError(
    'login_required',
    '`oneworks init` asks questions, so it needs a terminal.',
    `Without one, export the key and write this in ${file}:\n\n${example}`,
  )
}

async function answer<T>(prompt: Promise<T>): Promise<Exclude<T, symbol>> {
  const value = await prompt
  if (typeof value === 'symbol') throw cancelled()
  return value as Exclude<T, symbol>
}

async function askText(
  message: string,
  initialValue = '',
  check?: (value: string) => string | undefined,
): Promise<string> {
  const validate = (value = ''): string | undefined => check?.(value.trim())
  return (await answer(text({ message, initialValue, validate, ...ON_STDERR }))).trim()
}

/** `failed` is the previous attempt, whose answers are offered again. */
async function choose(failed?: AdapterConfig): Promise<AdapterConfig> {
  const options = choicesFor(process.env)
  const adapter = { ...(await answer(select({ message: 'How should Cline reach a model?', options, ...ON_STDERR }))) }
  if (!adapter.provider) return adapter
  const earlier = failed?.provider === adapter.provider ? failed : {}
  if (adapter.provider === 'openai-compatible') {
    const message = 'Base URL, such as https://api.example.com/v1'
    adapter.baseUrl = await askText(message, earlier.baseUrl, (url) => BaseUrl.safeParse(url).error?.issues[0]?.message)
    const name = await askText(
      'Name of the variable that holds its key (empty for none)',
      earlier.credentialEnv?.[0],
      isExported,
    )
    if (name) adapter.credentialEnv = [name]
  }
  const { baseUrl } = PROVIDERS[adapter.provider]
  if (baseUrl.includes('{resource}')) {
    const message = `Base URL, such as ${baseUrl.replace('{resource}', 'my-resource')}`
    adapter.baseUrl = await askText(message, earlier.baseUrl, (url) => BaseUrl.safeParse(url).error?.issues[0]?.message)
  }
  const model =
    PROVIDERS[adapter.provider].anyModel || PROVIDERS[adapter.provider].needsModel
      ? await askText('Model id', earlier.model, (id) => (id ? undefined : 'This provider has no default model.'))
      : await askText("Model id (empty for Cline's default)", earlier.model)
  return model ? { ...adapter, model } : adapter
}

function isExported(name: string): string | undefined {
  return !name || process.env[name] ? undefined : 'No such variable is exported. Give its name, not the key.'
}

/** True when it works, or the user wants it anyway. */
async function accept(adapter: AdapterConfig): Promise<boolean> {
  try {
    if (adapter.provider) {
      log.step('Trying the connection with one short request…', ON_STDERR)
      await tryConnection(adapter, process.env, (notice) => log.message(harmless(notice), ON_STDERR))
    } else await login(adapter.authMethod)
    log.success('It works.', ON_STDERR)
    return true
  } catch (error) {
    const { code, message, hint } = toProblem(error)
    if (code === 'cancelled') throw error
    log.error(harmless(hint ? `${message}\n${hint}` : message), ON_STDERR)
  }
  const options = [
    { label: 'Change the answers', value: false },
    { label: 'Write the config anyway', value: true },
  ]
  return answer(select({ message: 'What now?', options, ...ON_STDERR }))
}
