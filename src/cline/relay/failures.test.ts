import { describe, expect, it } from 'vitest'
import { overflowIn, refusal } from './failures.js'

describe('an error of a provider', () => {
  it.each([
    ['prompt is too long: 208310 tokens > 200000 maximum', 200_000],
    ['input length and `max_tokens` exceed context limit: 197202 + 21333 > 200000, decrease input length', 200_000],
    [
      "This model's maximum context length is 128000 tokens. However, your messages resulted in 130000 tokens.",
      128_000,
    ],
    ['Input tokens exceed the configured limit of 272000 tokens. Your messages resulted in 300000 tokens.', 272_000],
    ['Your input exceeds the context window of this model.', null],
    ['request (17000 tokens) exceeds the available context size (16384 tokens), try increasing it', 16_384],
    ['The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).', 1_048_575],
    ['Input is too long for requested model.', null],
    ["This model's maximum prompt length is 131072 but the request contains 140000 tokens.", 131_072],
    ['Prompt contains 40000 tokens, too large for model with 32768 maximum context length', 32_768],
    ['Please reduce the length of the messages or completion.', null],
    ['Invalid request: Your request exceeded model token limit: 262144', 262_144],
    ['Range of input length should be [1, 129024]', 129_024],
    ['Prompt exceeds max length', null],
    ['the model is loaded with context length of only 4096 tokens', 4096],
    ['the input length exceeds the context length', null],
  ])('is "too long": %s', (message, window) => {
    expect(overflowIn(message)).toEqual({ window })
    const { problem, passing } = refusal('host', 400, JSON.stringify({ error: { message } }))
    expect([problem.code, problem.window ?? null, passing]).toEqual(['context_overflow', window, false])
  })

  it.each([
    [
      429,
      { message: 'Too many tokens. Input tokens exceed the limit of 30000 a minute.' },
      'provider_rate_limited',
      true,
    ],
    [429, { message: 'You exceeded your current quota.', code: 'insufficient_quota' }, 'provider_quota', false],
    [429, { details: [{ quotaId: 'GenerateRequestsPerDayPerProjectPerModel' }] }, 'provider_quota', false],
    [400, { message: 'Your credit balance is too low to access the Anthropic API.' }, 'provider_quota', false],
    [402, { message: 'Insufficient Balance' }, 'provider_quota', false],
    [400, { message: 'API key not valid. Please pass a valid API key.' }, 'provider_auth', false],
    [400, 'Incorrect API key provided: xa***ey.', 'provider_auth', false],
    [404, { type: 'not_found_error', message: 'model: claude-sonet-5' }, 'model_unknown', false],
    [404, "model 'tiyn' not found", 'model_unknown', false],
    [404, { message: 'Not found' }, 'provider_error', false],
    [400, { message: 'max_tokens is too large: 90000.' }, 'provider_error', false],
    [500, 'model requires more system memory (40 GiB) than is available (8 GiB)', 'provider_error', false],
    [529, { message: 'Overloaded' }, 'provider_error', true],
  ])('with %i and %j is %s', (status, error, code, passing) => {
    expect(refusal('host', status, JSON.stringify({ error }))).toMatchObject({ problem: { code }, passing })
  })

  it('gives its wait in a header or in the body, and a long one is no longer waited for', () => {
    const wait = (body, headers = {}) => refusal('host', 429, body, headers).waitMs
    expect(wait('[{"error":{"details":[{"retryDelay": "55s"}]}}]')).toBe(55_000)
    expect([wait('Please try again in 1.5s.'), wait('try again in 20ms'), wait('')]).toEqual([1500, 20, undefined])
    expect([wait('', { 'retry-after': '7' }), wait('', { 'retry-after-ms': '10' })]).toEqual([7000, 10])
    expect(refusal('host', 429, '', { 'retry-after': new Date(Date.now() + 3_590_000).toUTCString() })).toMatchObject({
      passing: false,
      problem: { hint: 'Wait 60 minutes, then resume.' },
    })
  })

  it('is quoted as one short line, whatever its shape', () => {
    const said = (body) => refusal('host', 502, body).problem.message.split('host)')[1]
    expect(said('<html>\n<h1>Bad gateway</h1></html>')).toBe(': Bad gateway')
    expect(said('{"error":{"message":"Failed.","metadata":{"raw":"No room."}}}')).toBe(': Failed. No room.')
    expect([said(''), said('{"error":null,"message":"Down."}'), said('x'.repeat(60_000)).length]).toEqual([
      '.',
      ': Down.',
      1002,
    ])
  })
})
