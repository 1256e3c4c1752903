/** On the safe side for prose and code, until the provider has counted a request. */
const BYTES_PER_TOKEN = 3
/** The rest of the window is left for the reply, and for what cannot be counted ahead. */
const FULL_AT = 0.8
/** A compaction aims at this, so that the next is far off. */
const AIM_AT = 0.5

/** How full the model's context is: the provider's last count, and an estimate of what has been added since. */
export class ContextMeter {
  #counted: number
  #addedBytes = 0
  #bytesPerToken = BYTES_PER_TOKEN
  /** What the provider has shown that it cannot take, where that is less than the window. */
  #ceiling = Number.POSITIVE_INFINITY
  /** The use after the last attempt to compact. Another is in vain until there is more. */
  #floor = 0

  /** `fixedBytes` are the system prompt and the tools. */
  constructor(
    public window: number | null,
    private readonly fixedBytes: number,
    start: { tokens: number } | { bytes: number },
  ) {
    this.#counted = 'tokens' in start ? start.tokens : this.tokensFor(start.bytes)
  }

  get used(): number {
    return this.#counted + Math.ceil(this.#addedBytes / this.#bytesPerToken)
  }

  get full(): boolean {
    return this.used > Math.max(this.#limit * FULL_AT, this.#floor + this.#limit * 0.1)
  }

  /** What the conversation should be cut to. */
  get targetBytes(): number {
    return this.#bytesUpTo(AIM_AT)
  }

  /** What a request with no conversation has room for. */
  get freeBytes(): number {
    return this.#bytesUpTo(FULL_AT)
  }

  tokensFor(conversationBytes: number): number {
    return Math.ceil((this.fixedBytes + conversationBytes) / this.#bytesPerToken)
  }

  add(bytes: number): void {
    this.#addedBytes += bytes
  }

  /** `requestBytes`, where they are known, tell how this model's tokens compare with bytes. */
  count(tokens: number, requestBytes?: number): void {
    this.#counted = tokens
    this.#addedBytes = 0
    // An image is many bytes and few tokens.
    if (requestBytes) this.#bytesPerToken = Math.min(Math.max(requestBytes / tokens, 1), 4)
  }

  /** The provider said "too long", and perhaps what its window is. */
  overflowed(window: number | null, tooMany = this.used): void {
    const isNews = window !== null && window < (this.window ?? Number.POSITIVE_INFINITY)
    if (isNews) this.window = window
    // Unless a newly stated window explains it, the window is smaller or the estimate too low.
    if (!isNews || tooMany < this.#limit) this.#ceiling = Math.min(tooMany, this.#limit) * 0.7
  }

  rest(): void {
    this.#floor = this.used
  }

  get #limit(): number {
    return Math.min(this.window ?? Number.POSITIVE_INFINITY, this.#ceiling)
  }

  #bytesUpTo(share: number): number {
    const bytes = this.#limit * this.#bytesPerToken
    return Math.max(bytes * share - this.fixedBytes, bytes * share * 0.2)
  }
}
