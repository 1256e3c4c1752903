// A language model with no weights to speak of, which real llama-server and Ollama load. Its tokens are bytes, and
// whatever it is told, it gives one fixed reply. The server's template, parser, counts, limits and errors are all real.

const WIDTH = 32
const ALIGNMENT = 32
const TYPE = { uint32: 4, int32: 5, float32: 6, string: 8, array: 9 }
const TOKEN = { normal: 1, unknown: 2, control: 3, byte: 6 }

const TEMPLATE = [
  '{%- if tools %}<|im_start|>system\n<tools>{%- for tool in tools %}{{ tool | tojson }}{%- endfor %}</tools>\n',
  'Use a tool with <tool_call>\n{"name": NAME, "arguments": ARGUMENTS}\n</tool_call><|im_end|>\n{% endif %}',
  '{%- for turn in messages %}<|im_start|>{{ turn.role }}\n{{ turn.content or "" }}',
  '{%- for call in turn.tool_calls or [] %}<tool_call>\n',
  '{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}\n</tool_call>{%- endfor %}',
  '<|im_end|>\n{% endfor %}{%- if add_generation_prompt %}<|im_start|>assistant\n{% endif %}',
].join('')

/** GGUF's little-endian values, one after another. */
class Writer {
  readonly #parts: Buffer[] = []
  length = 0

  bytes({ buffer, byteOffset, byteLength }: ArrayBufferView) {
    this.#parts.push(Buffer.from(buffer, byteOffset, byteLength))
    this.length += byteLength
    return this
  }
  uint32 = (value: number) => this.bytes(Uint32Array.of(value))
  int32 = (value: number) => this.bytes(Int32Array.of(value))
  float32 = (value: number) => this.bytes(Float32Array.of(value))
  uint64 = (value: number) => this.bytes(BigUint64Array.of(BigInt(value)))
  string = (value: string) => this.uint64(Buffer.byteLength(value)).bytes(Buffer.from(value))
  align = () => this.bytes(new Uint8Array((ALIGNMENT - (this.length % ALIGNMENT)) % ALIGNMENT))
  done = () => Buffer.concat(this.#parts)
}

/** The contents of a GGUF file. */
export function tinyModel(reply: string, window: number): Buffer {
  const tokens: [string, number][] = [
    ['<unk>', TOKEN.unknown],
    ...['<s>', '<|im_end|>', '<|im_start|>'].map((piece) => [piece, TOKEN.control]),
    ...[...Array(256).keys()].map((byte) => [`<0x${Buffer.of(byte).toString('hex').toUpperCase()}>`, TOKEN.byte]),
    ...[' ', reply].map((piece) => [piece.replaceAll(' ', '▁'), TOKEN.normal]),
  ]
  const [begin, end, answer] = [1, 2, tokens.length - 1]

  // The one block is all zeros, so the next token follows from the last alone: after the reply the end, else the reply.
  const tensors = new Map<string, { shape: number[]; values: Float32Array }>()
  const tensor = (name: string, ...shape: number[]) => {
    const values = new Float32Array(shape.reduce((size, length) => size * length))
    tensors.set(`${name}.weight`, { shape, values })
    return values
  }
  const [embedding, output] = ['token_embd', 'output'].map((name) => tensor(name, WIDTH, tokens.length))
  for (const token of tokens.keys()) embedding[token * WIDTH + (token === answer ? 1 : 0)] = 1
  output[answer * WIDTH] = 25
  output[end * WIDTH + 1] = 25
  for (const name of ['output_norm', 'blk.0.attn_norm', 'blk.0.ffn_norm']) tensor(name, WIDTH).fill(1)
  for (const part of ['q', 'k', 'v', 'output']) tensor(`blk.0.attn_${part}`, WIDTH, WIDTH)
  for (const part of ['gate', 'up', 'down']) tensor(`blk.0.ffn_${part}`, WIDTH, WIDTH)

  const facts = [
    ['general.architecture', 'string', 'llama'],
    ['general.file_type', 'uint32', 0],
    ['llama.context_length', 'uint32', window],
    ...['embedding_length', 'feed_forward_length'].map((name) => [`llama.${name}`, 'uint32', WIDTH]),
    ...['block_count', 'attention.head_count', 'attention.head_count_kv'].map((name) => [`llama.${name}`, 'uint32', 1]),
    ['llama.attention.layer_norm_rms_epsilon', 'float32', 1e-5],
    ['tokenizer.chat_template', 'string', TEMPLATE],
    ['tokenizer.ggml.model', 'string', 'llama'],
    ['tokenizer.ggml.tokens', 'string', tokens.map(([piece]) => piece)],
    ['tokenizer.ggml.token_type', 'int32', tokens.map(([, kind]) => kind)],
    ['tokenizer.ggml.scores', 'float32', tokens.map(() => 0)],
    ['tokenizer.ggml.bos_token_id', 'uint32', begin],
    ['tokenizer.ggml.eos_token_id', 'uint32', end],
  ]

  const file = new Writer().bytes(Buffer.from('GGUF')).uint32(3).uint64(tensors.size).uint64(facts.length)
  for (const [name, type, value] of facts) {
    file.string(name)
    if (Array.isArray(value)) file.uint32(TYPE.array).uint32(TYPE[type]).uint64(value.length)
    else file.uint32(TYPE[type])
    for (const item of [value].flat()) file[type](item)
  }
  const data = new Writer()
  for (const [name, { shape, values }] of tensors) {
    file.string(name).uint32(shape.length)
    for (const length of shape) file.uint64(length)
    file.uint32(0).uint64(data.length)
    data.bytes(values).align()
  }
  return file.align().bytes(data.done()).done()
}
