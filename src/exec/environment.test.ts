import { expect, it } from 'vitest'
import { scrub, scrubHint } from './environment.js'

const VALUE = 'made-up-value-0123'

it.each([
  'OPENAI_API_KEY',
  'ANTHROPIC_BASE_URL',
  'CLINE_API_KEY',
  'CLINE_DIR',
  'AWS_PROFILE',
  'GOOGLE_APPLICATION_CREDENTIALS',
  'GH_TOKEN',
  'GIT_SSH_COMMAND',
  'SSH_AUTH_SOCK',
  'NPM_TOKEN',
  'npm_config__authToken',
  'PGPASSWORD',
  'MYSQL_PWD',
  'STRIPE_KEY',
  'my_secret',
  'SENTRY_DSN',
  'KUBECONFIG',
  'BUN_OPTIONS',
  'BASH_ENV',
])('removes %s', (name) => {
  expect(scrub({ [name]: VALUE }, [], []).env).toEqual({})
})

it.each([
  'PATH',
  'LANG',
  'JAVA_HOME',
  'NVM_DIR',
  'NODE_EXTRA_CA_CERTS',
  'TOKENIZERS_PARALLELISM',
  'KEYBOARD',
  'AUTHOR',
  'AWS_EC2_METADATA_DISABLED',
  'HTTPS_PROXY',
])('keeps %s', (name) => {
  expect(scrub({ [name]: VALUE }, [], [])).toEqual({ env: { [name]: VALUE }, secrets: [], removed: [] })
})

it('goes by the value too', () => {
  const env = {
    DB: 'redis://:hunter2@host',
    CLONE: `https://${VALUE}abcd@host/x`,
    X: `ghp_${VALUE}`,
    COPY: `Bearer ${VALUE}`,
    LLM: VALUE,
    REPO: 'ssh://git@host/x',
  }
  expect(scrub(env, [], ['LLM']).env).toEqual({ REPO: 'ssh://git@host/x' })
})

it('passes a variable on request, and still redacts it', () => {
  expect(scrub({ GH_TOKEN: VALUE }, ['GH_TOKEN'], [])).toEqual({
    env: { GH_TOKEN: VALUE },
    secrets: [VALUE],
    removed: [],
  })
})

it('does not take a word, a path or a region for a secret', () => {
  const env = {
    DB_PASSWORD: 'postgres',
    SSH_AUTH_SOCK: '/tmp/ssh-1/agent.2',
    AWS_REGION: 'eu-central-1',
    AWS_PROFILE: 'production',
  }
  expect(scrub(env, [], ['AWS_REGION', 'AWS_PROFILE']).secrets).toEqual([])
})

it('keeps a variable that only happens to hold a placeholder key', () => {
  const PATH = '/home/dev/.cache/lm-studio/bin:/usr/bin'
  expect(scrub({ PATH, OPENAI_API_KEY: 'lm-studio' }, [], ['OPENAI_API_KEY']).env).toEqual({ PATH })
})

it('leaves settings alone, also when an MCP server uses them', () => {
  const env = {
    STAGE: 'production',
    TARGET: 'production',
    AUTH_URL: 'http://localhost:3000',
    TOKEN_ENDPOINT: 'https://login.example/oauth/token',
    MAX_TOKENS: '4096',
    CACHE_KEY: 'node-modules-linux-v20',
    AUTH_ENABLED: 'true',
    JWT_ALGORITHM: 'HS256',
    NOTES: '/srv/notes/2024',
  }
  for (const named of [[], Object.keys(env)]) expect(scrub(env, [], named)).toEqual({ env, secrets: [], removed: [] })
})

it.each([
  ['BILLING', `sk_live_${'madeup01'.repeat(3)}`],
  ['STRIPE_SK', VALUE],
  ['SLACK_WEBHOOK_URL', `https://hooks.example/services/T0/B0/${'madeup01'.repeat(3)}`],
  ['FEED_URL', `https://feed.example/all?api_key=${VALUE}`],
  ['AUTH_URL', 'https://app:made-up@login.example'],
  ['CACHE_KEY', `ghp_${VALUE}`],
])('removes and redacts %s=%s', (name, value) => {
  expect(scrub({ [name]: value, TERM: 'xterm' }, [], [])).toEqual({ env: {}, secrets: [value], removed: [name] })
})

it('removes a password however short', () => {
  expect(scrub({ DB_PASSWORD: '1234' }, [], []).env).toEqual({})
})

it('names passEnv only where a removed variable may be the cause', () => {
  const removed = ['DEPLOY_TOKEN', 'SSH_AUTH_SOCK']
  expect(scrubHint(removed, './deploy', "KeyError: 'DEPLOY_TOKEN'")).toContain('passEnv: [DEPLOY_TOKEN]')
  expect(scrubHint(removed, 'curl -H "x: $DEPLOY_TOKEN" a', '')).toContain('passEnv: [DEPLOY_TOKEN]')
  expect(scrubHint(removed, 'git push', 'Permission denied (publickey).')).toContain('passEnv: [SSH_AUTH_SOCK]')
  expect(scrubHint(removed, 'git push', 'rejected: non-fast-forward')).toBeUndefined()
  expect(scrubHint(removed, 'npm test', 'MY_DEPLOY_TOKEN is unset')).toBeUndefined()
})
