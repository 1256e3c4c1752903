export type Provider = {
  /** The value of `CLINE_PROVIDER`. */
  clineId: string
  label: string
  /** Where requests go unless `baseUrl` is set. `{region}` is the AWS region. */
  baseUrl: string
  /** The provider's own API key variables. The relay keeps their values from Cline. */
  keyVariables: string[]
  /** Cloud variables that Cline's SDKs must read themselves. They never count as a sign-in. */
  cloudVariables?: string[]
  keyOptional?: true
  /** Cline has no catalog for it, so any model id has to be registered. */
  anyModel?: true
}

const OPENAI = 'https://api.openai.com/v1'
const CLINE = 'https://api.cline.bot/api/v1'

const TABLE = {
  openai: { clineId: 'openai-native', label: 'OpenAI', baseUrl: OPENAI, keyVariables: ['OPENAI_API_KEY'] },
  'openai-compatible': {
    clineId: 'openai-compatible',
    label: 'An OpenAI-compatible endpoint',
    baseUrl: OPENAI,
    keyVariables: ['OPENAI_API_KEY'],
    keyOptional: true,
    anyModel: true,
  },
  anthropic: {
    clineId: 'anthropic',
    label: 'Anthropic',
    baseUrl: 'https://api.anthropic.com/v1',
    keyVariables: ['ANTHROPIC_API_KEY'],
  },
  gemini: {
    clineId: 'gemini',
    label: 'Google Gemini',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta',
    keyVariables: ['GOOGLE_GENERATIVE_AI_API_KEY', 'GEMINI_API_KEY'],
  },
  openrouter: {
    clineId: 'openrouter',
    label: 'OpenRouter',
    baseUrl: 'https://openrouter.ai/api/v1',
    keyVariables: ['OPENROUTER_API_KEY'],
  },
  cline: { clineId: 'cline', label: 'Cline', baseUrl: CLINE, keyVariables: ['CLINE_API_KEY'] },
  'cline-pass': { clineId: 'cline-pass', label: 'ClinePass', baseUrl: CLINE, keyVariables: ['CLINE_API_KEY'] },
  ollama: {
    clineId: 'ollama',
    label: 'Ollama',
    baseUrl: 'http://127.0.0.1:11434',
    keyVariables: ['OLLAMA_API_KEY'],
    keyOptional: true,
    anyModel: true,
  },
  lmstudio: {
    clineId: 'lmstudio',
    label: 'LM Studio',
    baseUrl: 'http://127.0.0.1:1234/v1',
    keyVariables: ['LMSTUDIO_API_KEY'],
    keyOptional: true,
    anyModel: true,
  },
  bedrock: {
    clineId: 'bedrock',
    label: 'Amazon Bedrock',
    baseUrl: 'https://bedrock-runtime.{region}.amazonaws.com',
    keyVariables: ['AWS_BEARER_TOKEN_BEDROCK'],
    cloudVariables: [
      'AWS_REGION',
      'AWS_ACCESS_KEY_ID',
      'AWS_SECRET_ACCESS_KEY',
      'AWS_SESSION_TOKEN',
      'AWS_PROFILE',
      'AWS_CONFIG_FILE',
      'AWS_SHARED_CREDENTIALS_FILE',
      'AWS_ROLE_ARN',
      'AWS_WEB_IDENTITY_TOKEN_FILE',
    ],
  },
  vertex: {
    clineId: 'vertex',
    label: 'Google Vertex AI',
    baseUrl: 'https://aiplatform.googleapis.com/v1/publishers/google',
    keyVariables: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    cloudVariables: [
      'GCP_PROJECT_ID',
      'GOOGLE_CLOUD_PROJECT',
      'GOOGLE_APPLICATION_CREDENTIALS',
      'GOOGLE_VERTEX_PROJECT',
      'GOOGLE_VERTEX_LOCATION',
    ],
  },
} satisfies Record<string, Provider>

export type ProviderName = keyof typeof TABLE
export const PROVIDERS: Record<ProviderName, Provider> = TABLE
