/** `fetch` keeps the real fault in `cause`, and the SDK keeps an HTTP status in `code`. */
export function causeOf(error: unknown): string {
  const { message, cause, code, errorCode } = error as Error & { code?: unknown; errorCode?: string }
  if (cause) return causeOf(cause)
  if (typeof code === 'number' && code >= 300) return `HTTP ${code}: ${message}`
  return message?.replace(/^SSE error: /, '') || String(errorCode ?? code)
}
