export type Provider = {
  /** The value of `CLINE_PROVIDER`. */
  clineId: string
  label: string
  /** Where requests go unless `baseUrl` is set. `{region}` is the AWS region; with `{resource}` it must be set. */
  baseUrl: string
  /** The provider's own API key variables. The relay keeps their values from Cline. */
  keyVariables: string[]
  /** Cloud variables that Cline's SDKs must read themselves. They never count as a sign-in. */
  cloudVariables?: string[]
  keyOptional?: true
  /** Cline has no catalog for it, so any model id has to be registered. */
  anyModel?: true
  /** Cline's default model would be another provider's. */
  needsModel?: true
  /** With `anyModel`, the provider in Cline's catalog that has the same models. */
  catalog?: string
  /** The kind of request that lists its models. */
  modelList?: 'openai' | 'anthropic' | 'gemini' | 'ollama'
  /** An id that its list lacks cannot work. */
  listsAll?: true
  /** Where it wants the key, if not where Cline puts it. */
  keyHeader?: string
  /** How it is asked for an effort in chat completions, if not with `reasoning_effort`. */
  effortField?: 'reasoning' | 'thinking' | 'enable_thinking'
  /** It refuses a message with the `reasoning_content` that Cline sends back. */
  refusesOwnReasoning?: true
}

const OPENAI = 'https://api.openai.com/v1'
const CLINE = 'https://api.cline.bot/api/v1'

const TABLE = {
  openai: {
    clineId: 'openai-native',
    label: 'OpenAI',
    baseUrl: OPENAI,
    keyVariables: ['OPENAI_API_KEY'],
    modelList: 'openai',
    listsAll: true,
  },
  'openai-compatible': {
    clineId: 'openai-compatible',
    label: 'An OpenAI-compatible endpoint',
    baseUrl: OPENAI,
    keyVariables: ['OPENAI_API_KEY'],
    keyOptional: true,
    anyModel: true,
    modelList: 'openai',
  },
  anthropic: {
    clineId: 'anthropic',
    label: 'Anthropic',
    baseUrl: 'https://api.anthropic.com/v1',
    keyVariables: ['ANTHROPIC_API_KEY'],
    modelList: 'anthropic',
    listsAll: true,
  },
  gemini: {
    clineId: 'gemini',
    label: 'Google Gemini',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta',
    keyVariables: ['GOOGLE_GENERATIVE_AI_API_KEY', 'GEMINI_API_KEY'],
    modelList: 'gemini',
    listsAll: true,
  },
  openrouter: {
    clineId: 'openrouter',
    label: 'OpenRouter',
    baseUrl: 'https://openrouter.ai/api/v1',
    keyVariables: ['OPENROUTER_API_KEY'],
    modelList: 'openai',
    listsAll: true,
    effortField: 'reasoning',
  },
  deepseek: {
    clineId: 'deepseek',
    label: 'DeepSeek',
    baseUrl: 'https://api.deepseek.com/v1',
    keyVariables: ['DEEPSEEK_API_KEY'],
    modelList: 'openai',
    effortField: 'thinking',
  },
  xai: {
    clineId: 'xai',
    label: 'xAI',
    baseUrl: 'https://api.x.ai/v1',
    keyVariables: ['XAI_API_KEY'],
    modelList: 'openai',
  },
  mistral: {
    clineId: 'mistral',
    label: 'Mistral',
    baseUrl: 'https://api.mistral.ai/v1',
    keyVariables: ['MISTRAL_API_KEY'],
    modelList: 'openai',
    listsAll: true,
  },
  groq: {
    clineId: 'groq',
    label: 'Groq',
    baseUrl: 'https://api.groq.com/openai/v1',
    keyVariables: ['GROQ_API_KEY'],
    modelList: 'openai',
    listsAll: true,
    refusesOwnReasoning: true,
  },
  moonshot: {
    clineId: 'moonshot',
    label: 'Moonshot',
    baseUrl: 'https://api.moonshot.ai/v1',
    keyVariables: ['MOONSHOT_API_KEY'],
    modelList: 'openai',
    effortField: 'thinking',
  },
  zai: {
    clineId: 'zai',
    label: 'Z.ai',
    baseUrl: 'https://api.z.ai/api/paas/v4',
    keyVariables: ['ZAI_API_KEY', 'ZHIPU_API_KEY'],
    modelList: 'openai',
    effortField: 'thinking',
  },
  // Under its own id for Qwen, Cline offers the model no tools.
  qwen: {
    clineId: 'openai-compatible',
    label: 'Qwen',
    baseUrl: 'https://dashscope-intl.aliyuncs.com/compatible-mode/v1',
    keyVariables: ['DASHSCOPE_API_KEY', 'QWEN_API_KEY'],
    anyModel: true,
    needsModel: true,
    catalog: 'alibaba',
    modelList: 'openai',
    effortField: 'enable_thinking',
  },
  // Its models are deployments, which the user names and its list does not have.
  azure: {
    clineId: 'openai-compatible',
    label: 'Azure OpenAI',
    baseUrl: 'https://{resource}.openai.azure.com/openai/v1',
    keyVariables: ['AZURE_OPENAI_API_KEY', 'AZURE_API_KEY'],
    anyModel: true,
    needsModel: true,
    catalog: 'openai-native',
    keyHeader: 'api-key',
  },
  cline: {
    clineId: 'cline',
    label: 'Cline',
    baseUrl: CLINE,
    keyVariables: ['CLINE_API_KEY'],
    effortField: 'reasoning',
  },
  'cline-pass': {
    clineId: 'cline-pass',
    label: 'ClinePass',
    baseUrl: CLINE,
    keyVariables: ['CLINE_API_KEY'],
    effortField: 'reasoning',
  },
  ollama: {
    clineId: 'ollama',
    label: 'Ollama',
    baseUrl: 'http://127.0.0.1:11434',
    keyVariables: ['OLLAMA_API_KEY'],
    keyOptional: true,
    anyModel: true,
    modelList: 'ollama',
    listsAll: true,
  },
  lmstudio: {
    clineId: 'lmstudio',
    label: 'LM Studio',
    baseUrl: 'http://127.0.0.1:1234/v1',
    keyVariables: ['LMSTUDIO_API_KEY'],
    keyOptional: true,
    anyModel: true,
    modelList: 'openai',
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
